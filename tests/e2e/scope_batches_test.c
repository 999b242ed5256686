// A scope that is too large for one transaction is published in batches.
#include "tests/support/tally.h"

constexpr int ROWS = 3;

// Each old row is a batch, with the result that replaces it. The row -1 lies outside the scope.
static void prepare(Fixture *fixture) {
    documents_generate(fixture->db, "target", ROWS, "'month': 3, 'code': '$_id', 'old': %s",
                       letters(fixture, 8 << 20));
    db_insert(fixture->db, "target", "{'_id': -1, 'month': 2, 'code': 'taken'}");
    documents_generate(fixture->db, "source", ROWS, "'month': 3, 'code': '$_id'");
}

// Its results bear its name.
static const char *job_named(Fixture *fixture, const char *name) {
    return tally_job(fixture, (Tally){.name = name,
                                      .process = fixture_text(fixture, "{'$set': {'by': '%s'}}", name),
                                      .write = "mode: rebuild, scope: {month: 3}"});
}

static void assert_published_by(Fixture *fixture, const char *name) {
    assert_int_equal(db_count(fixture->db, "target", "{'by': '%s'}", name), ROWS);
    assert_int_equal(db_count(fixture->db, "target", "{}"), ROWS + 1);
}

// The last result is given these fields, which the target refuses.
static void assert_refused(Fixture *fixture, const char *fields, const char *complaint) {
    mend_document(fixture->db, "source", ROWS - 1, fields);
    assert_fails(start_chunkline(fixture, "run", job_named(fixture, "first"), "--again"), complaint);
    assert_int_equal(db_count(fixture->db, "target", "{'by': 'first'}"), 0);
    assert_int_equal(db_count(fixture->db, "target", "{}"), ROWS + 1);
}

static void an_id_that_is_taken_outside_the_scope_is_found_first(Fixture *fixture) {
    prepare(fixture);
    mend_document(fixture->db, "target", ROWS - 1, "'month': 4");
    assert_refused(fixture, "'code': 9", "the result with _id 2 has the _id of a row of the target outside");
}

static void every_clash_of_a_unique_index_is_found_first(Fixture *fixture) {
    prepare(fixture);
    db_do(fixture->db,
          "{'createIndexes': 'target', 'indexes': [{'key': {'code': 1, 'absent': 1}, 'name': 'unique', "
          "'unique': true, 'collation': {'locale': 'en', 'strength': 2}}]}");
    assert_refused(fixture, "'code': 'TAKEN'", "has a result's unique key");
    assert_refused(fixture, "'code': ['free', 'taken'], 'absent': null", "the result with _id 2: E11000");

    mend_document(fixture->db, "target", -1, "'code': 'other'");
    Process *reader = run_job(fixture, job_named(fixture, "first"), 0);
    assert_event(reader, "rebuild.batched", "{'batches': %d}", ROWS);
    assert_published_by(fixture, "first");
    assert_tidy(fixture);
}

static void what_another_index_or_a_new_validator_refuses_is_found_first(Fixture *fixture) {
    prepare(fixture);
    db_do(fixture->db, "{'createIndexes': 'target', 'indexes': [{'key': {'a': 1, 'b': 1}, 'name': 'both'}]}");
    assert_refused(fixture, "'a': [1], 'b': [2]", "cannot index parallel arrays");

    db_do(fixture->db, "{'dropIndexes': 'target', 'index': 'both'}");
    db_do(fixture->db, "{'collMod': 'target', 'validator': {'a': null}}");
    assert_fails(start_chunkline(fixture, "run", job_named(fixture, "first")),
                 "the result with _id 2 fails the target's validator");
    assert_int_equal(db_count(fixture->db, "target", "{'by': 'first'}"), 0);
}

// Returns the job's worker, which is frozen within the second batch's transaction.
static Process *kill_while_publishing(Fixture *fixture) {
    prepare(fixture);
    start_own_broker(fixture);
    Process *reader = start_reader(fixture, job_named(fixture, "first"), SHORT_LEASE);
    Process *worker = freeze_worker_in(fixture, DUTY_PUBLISH);
    process_stop(reader, SIGKILL);
    assert_int_equal(db_count(fixture->db, "target", "{'by': 'first'}"), 1);
    assert_int_equal(db_count(fixture->db, "target", "{'old': {'$exists': true}}"), ROWS - 1);
    start_worker(fixture);
    return worker;
}

static void a_restart_publishes_only_the_batches_that_remain(Fixture *fixture) {
    kill_while_publishing(fixture);
    mend_document(fixture->db, "target", 0, "'seen': true");
    assert_completed(start_reader(fixture, job_named(fixture, "first")), ROWS, 0);
    assert_published_by(fixture, "first");
    assert_int_equal(db_count(fixture->db, "target", "{'seen': true}"), 1);
    assert_tidy(fixture);
}

static void again_publishes_the_whole_scope_over_an_abandoned_part(Fixture *fixture) {
    kill_while_publishing(fixture);
    mend_document(fixture->db, "source", 0, "'code': 'new'");
    assert_completed(run_job_again(fixture, job_named(fixture, "first"), 0), ROWS, 0);
    assert_published_by(fixture, "first");
    assert_int_equal(db_count(fixture->db, "target", "{'code': 'new'}"), 1);
    assert_tidy(fixture);
}

static void another_job_shuts_out_an_unfinished_one_which_then_starts_over(Fixture *fixture) {
    Process *worker = kill_while_publishing(fixture);
    Process *second = start_reader(fixture, job_named(fixture, "second"));
    assert_int_equal(process_wait_within(second, PATIENCE_SECONDS / 2), 0);
    process_signal(worker, SIGCONT);
    event_await(worker, "chunk.dropped");
    assert_published_by(fixture, "second");

    assert_completed(start_reader(fixture, job_named(fixture, "first")), ROWS, 0);
    assert_published_by(fixture, "first");
    assert_tidy(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(an_id_that_is_taken_outside_the_scope_is_found_first),
        END_TO_END(every_clash_of_a_unique_index_is_found_first),
        END_TO_END(what_another_index_or_a_new_validator_refuses_is_found_first),
        END_TO_END(a_restart_publishes_only_the_batches_that_remain),
        END_TO_END(again_publishes_the_whole_scope_over_an_abandoned_part),
        END_TO_END(another_job_shuts_out_an_unfinished_one_which_then_starts_over),
    };
    return RUN_END_TO_END(tests);
}
