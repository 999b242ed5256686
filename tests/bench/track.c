#include "tests/bench/track.h"

#include "tests/support/comparison.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"
#include "tests/support/ledger.h"

constexpr int LONGEST_RUN_SECONDS = 2 * 60 * 60;

Track track_open(void) {
    mongoc_client_t *client = db_connect(db_test_uri());
    return (Track){
        .folder = scratch_new(),
        .client = client,
        .db = mongoc_client_get_database(client, "bench"),
        .admin = mongoc_client_get_database(client, "admin"),
    };
}

void track_close(Track *track) {
    mongoc_database_destroy(track->admin);
    mongoc_database_destroy(track->db);
    mongoc_client_destroy(track->client);
    scratch_remove(track->folder);
}

void track_prepare(Track *track, const Race *race, int64_t entries) {
    db_do(track->db, "{'drop': 'target'}");
    db_do(track->db, "{'drop': 'receipts'}");
    if (track->source_entries != entries) {
        g_printerr("generating %" PRId64 " entries\n", entries);
        db_do(track->db, "{'drop': 'source'}");
        ledger_generate(track->db, "source", (LedgerShape){.entries = entries});
        track->source_entries = entries;
    }
    if (race->live_target) {
        db_do(track->db, "{'create': 'target'}");
    }
    db_do(track->db, "{'create': 'receipts'}");
    db_do(track->admin, "{'fsync': 1}");
}

Process *track_start(const Track *track, const Race *race, const char *command) {
    g_autofree char *uri = g_strconcat("URI=", db_test_uri(), nullptr);
    g_autofree char *our_uri = g_strconcat("CHUNKLINE_MONGO_", uri, nullptr);
    g_autofree char *job = g_strconcat("JOB=", race->job, nullptr);
    g_autofree char *stages = g_strconcat("STAGES=", race->stages, nullptr);
    return process_start(track->folder, WORDS("bash", "-o", "pipefail", "-c", command),
                         WORDS(uri, our_uri, job, stages));
}

void track_finish(Process *process) {
    int exit_code = process_wait_within(process, LONGEST_RUN_SECONDS);
    if (exit_code != 0) {
        give_up("%sThe run ended with exit code %d.", process_log(process), exit_code);
    }
}

void track_check(const Track *track, const Race *race, const Contender *contender) {
    assert_equals_pipeline(track->db, "target", "source", contender->copies ? "" : race->stages);
}
