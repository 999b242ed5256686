#include "tests/bench/speed.h"

constexpr double MOST_GROWTH = 11;

typedef struct {
    Entrant entrant;
    GArray *seconds;
} Lane;

static double time_run(Track *track, const Race *race, const Contender *contender, int64_t entries) {
    track_prepare(track, race, contender, (LedgerShape){.entries = entries});
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(Process) process = track_start(track, race, contender->command);
    track_finish(process);
    double seconds = g_timer_elapsed(timer, nullptr);
    g_printerr("%s, %" PRId64 " entries: %s took %.3f s\n", race->name, entries, contender->name, seconds);
    track_check(track, race, contender);
    return seconds;
}

static int by_value(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

double median(GArray *seconds) {
    g_array_sort(seconds, by_value);
    unsigned count = seconds->len;
    return (g_array_index(seconds, double, (count - 1) / 2) + g_array_index(seconds, double, count / 2)) / 2;
}

// `ours` is 0 if there is nothing to compare with.
static void append_row(GString *table, const Race *race, int64_t entries, Lane lane, double ours) {
    double seconds = median(lane.seconds);
    double target = lane.entrant.target;
    g_autoptr(GString) name = g_string_new(lane.entrant.contender->name);
    g_string_replace(name, "|", "\\|", 0);
    g_string_append_printf(table, "| %s | %" PRId64 " | `%s` | %.3f | %.0f | ", race->name, entries,
                           name->str, seconds, (double)entries / seconds);
    if (ours > 0) {
        g_string_append_printf(table, "%.2f× ", seconds / ours);
    }
    if (ours > 0 && target > 0) {
        g_string_append_printf(table, "| %.2f× | %s |\n", target,
                               seconds / ours >= target ? "met" : "missed");
    } else {
        g_string_append(table, "| | |\n");
    }
}

// Chunkline, if chosen, has the first lane.
static size_t line_up(const Race *race, const Choices *choices, Lane lanes[static MAX_PEERS + 1]) {
    size_t count = 0;
    for (size_t i = 0; i <= MAX_PEERS; i++) {
        Entrant entrant = i == 0 ? (Entrant){.contender = &CHUNKLINE} : race->peers[i - 1];
        if (entrant.contender && chosen(choices->contenders, entrant.contender->name)) {
            lanes[count++] = (Lane){entrant, g_array_new(false, false, sizeof(double))};
        }
    }
    return count;
}

// Returns our time, or 0.
static double run_race(Track *track, const Race *race, const Choices *choices, GString *table) {
    int64_t entries = race->entries > 0 ? race->entries : choices->entries * (race->tenfold ? 10 : 1);
    Lane lanes[MAX_PEERS + 1];
    size_t count = line_up(race, choices, lanes);
    // Interleaved, and each round starts one lane later, so that a drift of the machine favours nobody.
    for (size_t round = 0; round < (size_t)choices->runs; round++) {
        for (size_t i = 0; i < count; i++) {
            Lane lane = lanes[(round + i) % count];
            double seconds = time_run(track, race, lane.entrant.contender, entries);
            g_array_append_val(lane.seconds, seconds);
        }
    }
    double ours = 0;
    for (size_t i = 0; i < count; i++) {
        append_row(table, race, entries, lanes[i], ours);
        if (lanes[i].entrant.contender == &CHUNKLINE) {
            ours = median(lanes[i].seconds);
        }
        g_array_unref(lanes[i].seconds);
    }
    return ours;
}

void measure_speed(Track *track, const Choices *choices, GString *report) {
    if (chosen(choices->contenders, CHUNKLINE.name)) {
        time_run(track, &RACES[0], &CHUNKLINE, 1); // only the first run ever creates the job repository
    }
    g_autoptr(GString) table = g_string_new("");
    g_autoptr(GString) growth = g_string_new("");
    double before = 0;
    const char *before_name = "";
    for (const Race *race = RACES; race->name; race++) {
        double ours = chosen(choices->rows, race->name) ? run_race(track, race, choices, table) : 0;
        if (race->tenfold && ours > 0 && before > 0) {
            g_string_append_printf(
                growth,
                "\nTen times the entries take `%s` %.1f times as long; the target of at most %.0f is %s.\n",
                before_name, ours / before, MOST_GROWTH, ours / before <= MOST_GROWTH ? "met" : "missed");
        }
        before = ours;
        before_name = race->name;
    }
    for (const Race *race = FILE_RACES; race->name; race++) {
        if (chosen(choices->rows, race->name)) {
            run_race(track, race, choices, table);
        }
    }
    if (table->len > 0) {
        g_string_append_printf(report,
                               "\nWhole process time, median of %d. The ratio is their time over ours.\n\n"
                               "| job | documents | contender | seconds | documents/s | ratio | target | |\n"
                               "|---|--:|---|--:|--:|--:|--:|---|\n%s%s",
                               choices->runs, table->str, growth->str);
    }
}
