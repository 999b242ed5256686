#include "tests/bench/memory.h"

#include "tests/support/comparison.h"

#include <malloc.h>

constexpr double LIMIT_MIB = 128;

enum {
    READER,
    BROKER,
    WORKER,
    NODES
};

static const char *const PROGRAMS[NODES] = {"chunkline-reader", "chunkline-broker", "chunkline-worker"};

static void take_peaks(Track *track, const Race *race, LedgerShape shape, double mebibytes[static NODES],
                       double cpu_seconds[static NODES]) {
    track_prepare(track, race, &CHUNKLINE, shape);
    // A child's peak starts from the heap that it was forked with.
    malloc_trim(0);
    Process *nodes[NODES];
    for (int node = 0; node < NODES; node++) {
        // A repository for each source, since a reader does not run a completed instance again.
        g_autofree char *command = g_strdup_printf("CHUNKLINE_JOB=$JOB CHUNKLINE_REPOSITORY=%s exec %s",
                                                   track->source_name, PROGRAMS[node]);
        nodes[node] = track_start(track, race, command);
    }
    track_finish(nodes[READER]);
    for (int node = NODES - 1; node >= 0; node--) {
        process_signal(nodes[node], SIGTERM);
        track_finish(nodes[node]);
        mebibytes[node] = (double)process_peak_bytes(nodes[node]) / (1024 * 1024);
        cpu_seconds[node] = process_cpu_seconds(nodes[node]) * 1e6 / (double)shape.entries;
        process_free(nodes[node]);
    }
}

static void check_slice(const Track *track, const Race *race, const char *account) {
    db_do(track->db,
          "{'aggregate': 'target', 'pipeline': [{'$match': {'_id.account': '%s'}}, {'$out': 'slice'}], "
          "'cursor': {}}",
          account);
    g_autofree char *stages = g_strdup_printf("{'$match': {'account': '%s'}}, %s", account, race->stages);
    assert_equals_pipeline(track->db, "slice", "source", stages);
}

static bool is_chosen(const Choices *choices, const Weighing *weighing) {
    g_autofree char *row = g_strconcat("memory-", weighing->race, nullptr);
    return (chosen(choices->rows, "memory") || chosen(choices->rows, row)) &&
           chosen(choices->contenders, CHUNKLINE.name);
}

void measure_memory(Track *track, const Choices *choices, GString *report) {
    g_autoptr(GString) table = g_string_new("");
    for (const Weighing *weighing = WEIGHINGS; weighing->race; weighing++) {
        if (!is_chosen(choices, weighing)) {
            continue;
        }
        LedgerShape shape = {.entries = choices->entries * weighing->scale, .days = weighing->days};
        double peaks[NODES];
        double cpu[NODES];
        const Race *race = race_named(weighing->race);
        take_peaks(track, race, shape, peaks, cpu);
        g_printerr("%s, %" PRId64 " entries: %.0f, %.0f and %.0f MiB\n", race->name, shape.entries,
                   peaks[READER], peaks[BROKER], peaks[WORKER]);
        if (weighing->slice) {
            check_slice(track, race, weighing->slice);
        } else {
            track_check(track, race, &CHUNKLINE);
        }
        g_string_append_printf(
            table, "| %s | %" PRId64 " | %d | %.0f | %.0f | %.0f | under %.0f | %s | %.2f | %.2f | %.2f |\n",
            weighing->race, shape.entries, shape.days ? shape.days : LEDGER_DAYS, peaks[READER],
            peaks[BROKER], peaks[WORKER], LIMIT_MIB,
            MAX(MAX(peaks[READER], peaks[BROKER]), peaks[WORKER]) < LIMIT_MIB ? "met" : "missed", cpu[READER],
            cpu[BROKER], cpu[WORKER]);
    }
    if (table->len > 0) {
        g_string_append_printf(
            report,
            "\nPeak resident MiB, and CPU seconds for a million documents, at default settings.\n\n"
            "| job | documents | days | reader | broker | worker | target | | reader's CPU | broker's | "
            "worker's |\n"
            "|---|--:|--:|--:|--:|--:|--:|---|--:|--:|--:|\n%s",
            table->str);
    }
}
