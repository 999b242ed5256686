#include "tests/bench/memory.h"

#include <malloc.h>

constexpr double LIMIT_MIB = 128;
constexpr int64_t GROWTH = 10;

enum {
    READER,
    BROKER,
    WORKER,
    NODES
};

static const char *const PROGRAMS[NODES] = {"chunkline-reader", "chunkline-broker", "chunkline-worker"};

static void take_peaks(Track *track, int64_t entries, double mebibytes[static NODES]) {
    track_prepare(track, MEMORY_RACE, entries);
    // A child's peak starts from the heap that it was forked with.
    malloc_trim(0);
    Process *nodes[NODES];
    for (int node = 0; node < NODES; node++) {
        // A repository for each size, since a reader does not run a completed instance again.
        g_autofree char *command = g_strdup_printf(
            "CHUNKLINE_JOB=$JOB CHUNKLINE_REPOSITORY=memory_%" PRId64 " exec %s", entries, PROGRAMS[node]);
        nodes[node] = track_start(track, MEMORY_RACE, command);
    }
    track_finish(nodes[READER]);
    for (int node = NODES - 1; node >= 0; node--) {
        process_signal(nodes[node], SIGTERM);
        track_finish(nodes[node]);
        mebibytes[node] = (double)process_peak_bytes(nodes[node]) / (1024 * 1024);
        process_free(nodes[node]);
    }
    track_check(track, MEMORY_RACE, &CHUNKLINE);
}

void measure_memory(Track *track, const Choices *choices, GString *report) {
    if (!chosen(choices->rows, "memory") || !chosen(choices->contenders, CHUNKLINE.name)) {
        return;
    }
    double smaller[NODES];
    double larger[NODES];
    take_peaks(track, choices->entries, smaller);
    take_peaks(track, choices->entries * GROWTH, larger);
    g_string_append_printf(report,
                           "\nPeak resident MiB during `%s`, at default settings.\n\n"
                           "| node | %" PRId64 " documents | %" PRId64 " documents | target | |\n"
                           "|---|--:|--:|--:|---|\n",
                           MEMORY_RACE->name, choices->entries, choices->entries * GROWTH);
    for (int node = 0; node < NODES; node++) {
        g_string_append_printf(report, "| `%s` | %.1f | %.1f | under %.0f | %s |\n", PROGRAMS[node],
                               smaller[node], larger[node], LIMIT_MIB,
                               MAX(smaller[node], larger[node]) < LIMIT_MIB ? "met" : "missed");
    }
}
