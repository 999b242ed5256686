#include "tests/bench/verification.h"

#include "tests/bench/speed.h"

#include <malloc.h>

static const char *const CHECKED_RACES[] = {"rebuild", "insert", "statistics", "many-groups", "import-csv"};

static const char VERIFY[] = "exec chunkline verify \"$JOB\"";

typedef struct {
    GArray *seconds;
    size_t peak_bytes;
} Timing;

static void time_command(const Track *track, const Race *race, const char *command, int exit_code,
                         Timing *timing) {
    // A child's peak starts from the heap that it was forked with.
    malloc_trim(0);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(Process) process = track_start(track, race, command);
    track_finish_with(process, exit_code);
    double seconds = g_timer_elapsed(timer, nullptr);
    g_printerr("%s: `%s` took %.3f s\n", race->name, command, seconds);
    g_array_append_val(timing->seconds, seconds);
    timing->peak_bytes = MAX(timing->peak_bytes, process_peak_bytes(process));
}

static void append_row(Track *track, const Race *race, const Choices *choices, GString *table) {
    g_autoptr(GArray) job_seconds = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) equal_seconds = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) differing_seconds = g_array_new(false, false, sizeof(double));
    Timing job = {.seconds = job_seconds};
    Timing equal = {.seconds = equal_seconds};
    Timing differing = {.seconds = differing_seconds};
    for (int run = 0; run < choices->runs; run++) {
        track_prepare(track, race, &CHUNKLINE, (LedgerShape){.entries = choices->entries});
        time_command(track, race, CHUNKLINE.command, 0, &job);
        time_command(track, race, VERIFY, 0, &equal);
        db_do(track->db, "{'update': 'target', 'updates': [{'q': {}, 'u': {'$set': {'planted': true}}}]}");
        time_command(track, race, VERIFY, 1, &differing);
    }
    double ratio = median(job_seconds) / median(equal_seconds);
    g_string_append_printf(
        table, "| verify-%s | %" PRId64 " | %.3f | %.3f | %.2f× | 1.00× | %s | %.3f | %zu |\n", race->name,
        choices->entries, median(job_seconds), median(equal_seconds), ratio, ratio >= 1 ? "met" : "missed",
        median(differing_seconds), MAX(equal.peak_bytes, differing.peak_bytes) >> 20);
}

void measure_verification(Track *track, const Choices *choices, GString *report) {
    g_autoptr(GString) table = g_string_new("");
    for (size_t index = 0; index < G_N_ELEMENTS(CHECKED_RACES); index++) {
        g_autofree char *row = g_strconcat("verify-", CHECKED_RACES[index], nullptr);
        if (chosen(choices->rows, row) && chosen(choices->contenders, CHUNKLINE.name)) {
            append_row(track, race_named(CHECKED_RACES[index]), choices, table);
        }
    }
    if (table->len > 0) {
        g_string_append_printf(
            report,
            "\nWhole process time, median of %d, and the highest peak of `verify`.\n\n"
            "| row | documents | job, s | verify, s | speed | target | | with one difference, s | MiB |\n"
            "|---|--:|--:|--:|--:|--:|---|--:|--:|\n%s",
            choices->runs, table->str);
    }
}
