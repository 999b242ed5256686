// A grouping step's workers fail in each phase, and it ends as an undisturbed one would.
#include "tests/support/phased.h"

// Those that are not killed wake when the job is over.
static void a_worker_is_killed_or_frozen_in_each_phase(Fixture *fixture) {
    Process *reader = start_reader(fixture, phased_job(fixture, COMBINED_ITEMS));
    Process *workers[G_N_ELEMENTS(PHASE_DUTIES)];
    for (size_t index = 0; index < G_N_ELEMENTS(PHASE_DUTIES); index++) {
        process_stop(freeze_worker_in(fixture, PHASE_DUTIES[index]), SIGKILL);
        workers[index] = freeze_worker_in(fixture, PHASE_DUTIES[index]);
    }
    start_worker(fixture);
    assert_exits(reader, 0);
    for (size_t index = 0; index < G_N_ELEMENTS(PHASE_DUTIES); index++) {
        process_signal(workers[index], SIGCONT);
        event_await(workers[index], "chunk.dropped");
    }
    assert_ends_undisturbed(fixture, reader);
}

// The unique index makes the merge use transactions too.
static void a_commit_loses_its_reply_in_each_phase(Fixture *fixture) {
    const char *job = phased_job(fixture, COMBINED_ITEMS);
    create_unique_index(fixture->db, "target", "'first': 1, '_id': 1");
    start_faulty_worker(fixture, WORDS("FAULT=lose-commit-reply", "FAULTY_WRITE=2"));
    assert_ends_undisturbed(fixture, start_reader(fixture, job));
}

// An index takes undefined for null, but a group does not.
static void a_merge_resumes_at_an_undefined_key(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'key': {'$minKey': 1}}, {'_id': 2, 'key': {'$undefined': true}}, "
              "{'_id': 3, 'key': null}, {'_id': 4, 'key': {'$maxKey': 1}}");
    Tally tally = {.process =
                       "{'$group': {'_id': '$key', 'id': {'$first': '$_id'}}}, {'$set': {'_id': '$id'}}",
                   .chunk_size = 1};
    start_own_broker(fixture);
    start_faulty_worker(fixture, WORDS("FAULT=lose-commit-reply", "FAULTY_WRITE=1"));
    assert_int_equal(assert_tallied(fixture, tally, start_reader(fixture, tally_job(fixture, tally))), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_worker_is_killed_or_frozen_in_each_phase),
        END_TO_END(a_commit_loses_its_reply_in_each_phase),
        END_TO_END(a_merge_resumes_at_an_undefined_key),
    };
    return RUN_END_TO_END(tests);
}
