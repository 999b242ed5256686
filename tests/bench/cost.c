// The kernel adds up the CPU time of a process's children, but of their peaks it keeps only the largest. So
// each one's high-water mark is read while it lives, and only what it gains in its last moments is missed.
#include "tests/bench/cost.h"

#include "tests/support/driver.h"
#include "tests/support/give_up.h"

// A look takes CPU from the contender, so the pause between looks grows with the run.
constexpr int SHORTEST_PAUSE_MS = 5;
constexpr int LONGEST_PAUSE_MS = 100;
constexpr double PAUSE_SHARE = 0.05;

static double server_cpu_seconds(const Track *track) {
    g_autoptr(bson_t) status = db_ask(track->admin, "{'serverStatus': 1}");
    double seconds = 0;
    for (const char *const *path = WORDS("extra_info.user_time_us", "extra_info.system_time_us"); *path;
         path++) {
        bson_iter_t root;
        bson_iter_t field;
        if (!bson_iter_init(&root, status) || !bson_iter_find_descendant(&root, *path, &field)) {
            give_up("serverStatus has no %s", *path);
        }
        seconds += bson_iter_as_double(&field) / G_USEC_PER_SEC;
    }
    return seconds;
}

// `peaks` maps a process's id to its KiB. The latest counts, since until its exec a child shows its parent's.
static void note_peaks(const Process *process, GHashTable *peaks) {
    static const char LABEL[] = "VmHWM:";
    g_autoptr(GArray) family = process_family(process);
    for (unsigned index = 0; index < family->len; index++) {
        pid_t id = g_array_index(family, pid_t, index);
        g_autofree char *path = g_strdup_printf("/proc/%d/status", id);
        g_autofree char *status = nullptr;
        const char *line =
            g_file_get_contents(path, &status, nullptr, nullptr) ? strstr(status, LABEL) : nullptr;
        if (line) {
            double kibibytes = g_ascii_strtod(line + strlen(LABEL), nullptr);
            g_hash_table_insert(peaks, g_memdup2(&id, sizeof id), g_memdup2(&kibibytes, sizeof kibibytes));
        }
    }
}

static double mebibytes_in(GHashTable *peaks) {
    double sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, peaks);
    for (void *kibibytes; g_hash_table_iter_next(&each, nullptr, &kibibytes);) {
        sum += *(double *)kibibytes / 1024;
    }
    return sum;
}

static int pause_after(double seconds) {
    return CLAMP((int)(seconds * 1000 * PAUSE_SHARE), SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
}

Cost cost_of_run(const Track *track, const Race *race, const char *command) {
    g_autoptr(GHashTable) peaks = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, g_free);
    double server_before = server_cpu_seconds(track);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(Process) process = track_start(track, race, command);
    do {
        if (g_timer_elapsed(timer, nullptr) > LONGEST_RUN_SECONDS) {
            give_up("`%s` still runs after %d s", command, LONGEST_RUN_SECONDS);
        }
        note_peaks(process, peaks);
    } while (!process_ends_within(process, pause_after(g_timer_elapsed(timer, nullptr))));
    g_timer_stop(timer);
    track_finish(process);
    return (Cost){{
        [COST_SECONDS] = g_timer_elapsed(timer, nullptr),
        [COST_CPU_SECONDS] = process_cpu_seconds(process),
        [COST_PEAK_MIB] = mebibytes_in(peaks),
        [COST_SERVER_CPU_SECONDS] = server_cpu_seconds(track) - server_before,
    }};
}
