#include "tests/chaos/score.h"

#include <sys/mman.h>

#include "tests/support/give_up.h"

Score *score_new(void) {
    Score *score = mmap(nullptr, sizeof *score, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (score == MAP_FAILED) {
        give_up("mmap: %s", g_strerror(errno));
    }
    return score;
}

int score_add_round(Score *score, const GArray *blows, int surprises) {
    int first = atomic_fetch_add(&score->blow_count, (int)blows->len);
    for (guint index = 0; index < blows->len; index++) {
        score->blows[first + (int)index] = g_array_index(blows, Blow, index);
    }
    score->rounds++;
    score->surprises += surprises;
    return first + (int)blows->len;
}

static int compare_times(const void *one, const void *other) {
    return *(const int *)one - *(const int *)other;
}

static double seconds_at(GArray *times, guint percent) {
    g_array_sort(times, compare_times);
    guint index = (times->len - 1) * percent / 100;
    return times->len ? g_array_index(times, int, index) / 1000.0 : 0;
}

// `fault` is nullptr for all.
static int print_row(const Score *score, const Fault *fault, int bound_ms) {
    g_autoptr(GArray) lasted = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) resumed = g_array_new(false, false, sizeof(int));
    int late = 0;
    for (const Blow *blow = score->blows; blow < score->blows + score->blow_count; blow++) {
        if (fault && blow->fault != fault) {
            continue;
        }
        g_array_append_val(lasted, blow->lasted_ms);
        if (blow->resumed_ms != UNTIMED) {
            g_array_append_val(resumed, blow->resumed_ms);
        }
        late += blow->resumed_ms > bound_ms;
    }
    if (lasted->len > 0) {
        g_print("%-18s %6u %7.2f %6u %7.2f %6.2f %6.2f %5d\n", fault ? fault->name : "all", lasted->len,
                seconds_at(lasted, 50), resumed->len, seconds_at(resumed, 50), seconds_at(resumed, 90),
                seconds_at(resumed, 100), late);
    }
    return late;
}

int score_print(const Score *score, int bound_ms) {
    g_print("\n%-33s seconds until work resumed\n", "");
    g_print("%-18s %6s %7s %6s %7s %6s %6s %5s\n", "fault", "count", "lasted", "timed", "median", "90%",
            "most", "late");
    for (const Fault *fault = FAULTS; fault < FAULTS + FAULT_KINDS; fault++) {
        print_row(score, fault, bound_ms);
    }
    return print_row(score, nullptr, bound_ms);
}
