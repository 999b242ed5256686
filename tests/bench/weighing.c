#include "tests/bench/weighing.h"

#include "tests/support/comparison.h"
#include "tests/support/give_up.h"

#include <malloc.h>

static const char *const PROGRAMS[NODES] = {"chunkline-reader", "chunkline-broker", "chunkline-worker"};

static Weights run_nodes(const Track *track, const Race *race, int64_t entries) {
    // A repository for each run, since a reader does not run a completed instance again.
    static int runs;
    runs++;
    // A child's peak starts from the heap that it was forked with.
    malloc_trim(0);
    g_autoptr(GTimer) timer = g_timer_new();
    Process *nodes[NODES];
    for (int node = 0; node < NODES; node++) {
        g_autofree char *command = g_strdup_printf(
            "CHUNKLINE_JOB=$JOB CHUNKLINE_REPOSITORY=weighing_%d exec %s", runs, PROGRAMS[node]);
        nodes[node] = track_start(track, race, command);
    }
    track_finish(nodes[READER]);
    Weights weights = {.seconds = g_timer_elapsed(timer, nullptr)};
    for (int node = NODES - 1; node >= 0; node--) {
        process_signal(nodes[node], SIGTERM);
        track_finish(nodes[node]);
        weights.mebibytes[node] = (double)process_peak_bytes(nodes[node]) / (1024 * 1024);
        weights.cpu_seconds[node] = process_cpu_seconds(nodes[node]) * 1e6 / (double)entries;
        process_free(nodes[node]);
    }
    return weights;
}

// A group has the account in its key.
static void check_slice(const Track *track, const Race *race, const char *account) {
    db_do(track->db,
          "{'aggregate': 'target', 'pipeline': [{'$match': {'%s': '%s'}}, {'$out': 'slice'}], 'cursor': {}}",
          race->stages == SET_STATUS ? "account" : "_id.account", account);
    db_do(track->db,
          "{'aggregate': 'source', 'pipeline': [{'$match': {'account': '%s'}}, %s, {'$out': "
          "'expected_slice'}], "
          "'cursor': {}}",
          account, race->stages);
    if (assert_same_documents(track->db, "slice", track->db, "expected_slice") == 0) {
        give_up("the ledger has no account %s", account);
    }
}

// Over the groups, or else the documents.
static void check_count(const Track *track, const Race *race, int64_t entries) {
    g_autoptr(bson_t) sum =
        race->stages == SET_STATUS
            ? db_ask(track->db, "{'count': 'target'}")
            : db_first(track->db, "target", "{'$group': {'_id': 0, 'n': {'$sum': '$entries'}}}");
    int64_t found = sum ? value_integer(value_field(value_of_bson(sum), "n")) : 0;
    if (found != entries) {
        give_up("the target accounts for %" PRId64 " of %" PRId64 " entries", found, entries);
    }
}

Weights weigh(Track *track, const Race *race, LedgerShape shape, const char *slice) {
    track_prepare(track, race, &CHUNKLINE, shape);
    Weights weights = run_nodes(track, race, shape.entries);
    g_printerr("%s, %" PRId64 " entries: %.1f s; %.0f, %.0f and %.0f MiB\n", race->name, shape.entries,
               weights.seconds, weights.mebibytes[READER], weights.mebibytes[BROKER],
               weights.mebibytes[WORKER]);
    if (slice) {
        check_count(track, race, shape.entries);
        check_slice(track, race, slice);
    } else {
        track_check(track, race, &CHUNKLINE);
    }
    return weights;
}
