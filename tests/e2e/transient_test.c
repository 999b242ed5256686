// The database fails in ways that pass.
#include "tests/support/trial.h"

// A network timeout, as the server reports one.
#define TIMES_OUT "'errorCode': 89"
// The command takes effect, and the reply says that it may not last.
#define IS_UNCONFIRMED "'writeConcernError': {'code': 64, 'errmsg': 'waiting for replication timed out'}"

static void fail_commands(Fixture *fixture, int times, const char *program, const char *commands,
                          const char *how) {
    fail_point_set(fixture, fixture_text(fixture, "{'times': %d}", times),
                   "'appName': '%s', 'failCommands': [%s], %s", program, commands, how);
}

static Process *start_nodes(const Trial *trial) {
    start_broker(trial->fixture);
    start_worker(trial->fixture);
    return trial_reader(trial);
}

static void assert_outlives(const Trial *trial, const char *program, const char *commands, const char *how) {
    constexpr int FAILURES = 2;
    fail_commands(trial->fixture, FAILURES, program, commands, how);
    assert_ends_well(trial, start_nodes(trial));
    fail_point_await(trial->fixture, FAILURES);
}

static void a_commit_whose_reply_is_lost_counts_once(const Trial *trial) {
    start_broker(trial->fixture);
    Process *worker = trial_faulty_worker(trial, "FAULT=lose-commit-reply");
    Process *reader = trial_reader(trial);
    assert_ends_well(trial, reader);
    assert_contains(process_log(worker), "reply was lost");
    assert_int_equal(event_integer(reader, "step.finished", "rollbacks"), 0);
}

static void an_unconfirmed_commit_counts_once(const Trial *trial) {
    assert_outlives(trial, "chunkline-worker", "'commitTransaction'", IS_UNCONFIRMED);
}

static void a_commit_is_cut_off(const Trial *trial) {
    assert_outlives(trial, "chunkline-worker", "'commitTransaction'", "'closeConnection': true");
}

static void an_unconfirmed_insert_is_repeated(const Trial *trial) {
    assert_outlives(trial, "chunkline-worker", "'insert'", IS_UNCONFIRMED);
}

static void the_primary_steps_down_under_a_worker(const Trial *trial) {
    assert_outlives(trial, "chunkline-worker", "'insert'", "'errorCode': 189");
}

static void a_readers_unconfirmed_lease_is_still_its_own(const Trial *trial) {
    assert_outlives(trial, "chunkline-reader", "'findAndModify'", IS_UNCONFIRMED);
}

static void an_unconfirmed_rename_is_recognized(const Trial *trial) {
    fail_commands(trial->fixture, 1, "chunkline-reader", "'renameCollection'", IS_UNCONFIRMED);
    assert_ends_well(trial, start_nodes(trial));
    fail_point_await(trial->fixture, 1);
}

static void failures_up_to_the_retry_limit_pass(const Trial *trial) {
    Trial limited = *trial;
    limited.job = trial_job(trial, "limited", "retry_limit: 2");
    fail_commands(trial->fixture, 2, "chunkline-worker", "'insert'", TIMES_OUT);
    Process *reader = start_nodes(&limited);
    assert_ends_well(trial, reader);
    assert_int_equal(event_integer(reader, "step.finished", "rollbacks"), 2);
}

static void one_more_failure_fails_the_step_and_loses_nothing(const Trial *trial) {
    Trial limited = *trial;
    limited.job = trial_job(trial, "limited", "retry_limit: 2");
    fail_commands(trial->fixture, 3, "chunkline-worker", "'insert'", TIMES_OUT);
    Process *reader = start_nodes(&limited);
    assert_exits(reader, 1);
    assert_contains(event_text(reader, "job.finished", "error"), "gave up on the database");
    // The worker may commit its next chunk while the reader voids the tickets, after conflicts of its own.
    bool went_on = event_integer(reader, "step.finished", "commits") > 0;
    assert_in_range(event_integer(reader, "step.finished", "rollbacks"), 3, went_on ? INT32_MAX : 3);
    assert_ends_well(trial, trial_reader(&limited));
}

static void conflicts_do_not_count_against_the_retry_limit(const Trial *trial) {
    Trial limited = *trial;
    limited.job = trial_job(trial, "limited", "retry_limit: 0");
    assert_outlives(&limited, "chunkline-worker", "'insert'", "'errorCode': 112");
}

static int64_t idle_cursor_on(const Trial *trial) {
    g_autoptr(bson_t) reply =
        db_ask(trial->fixture->admin,
               "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$currentOp': {'idleCursors': true}}, "
               "{'$match': {'type': 'idleCursor', 'ns': '%s.%s'}}]}",
               trial->fixture->db_name, trial->source);
    Value first = value_field(value_at_path(value_of_bson(reply), "cursor.firstBatch"), "0");
    return value_integer(value_at_path(first, "cursor.cursorId"));
}

static void a_cursor_that_the_server_kills_is_reopened_where_it_was(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, nullptr);
    g_autoptr(bson_t) reply =
        db_ask(trial->fixture->db, "{'killCursors': '%s', 'cursors': [{'$numberLong': '%" PRId64 "'}]}",
               trial->source, idle_cursor_on(trial));
    assert_false(value_empty(value_field(value_of_bson(reply), "cursorsKilled")));
    fail_point_clear(trial->fixture);
    assert_ends_well(trial, nodes.reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(a_commit_whose_reply_is_lost_counts_once, insert),
        TRIAL(an_unconfirmed_commit_counts_once, upsert),
        TRIAL(a_commit_is_cut_off, insert),
        TRIAL(an_unconfirmed_insert_is_repeated, rebuild),
        TRIAL(the_primary_steps_down_under_a_worker, upsert),
        TRIAL(a_readers_unconfirmed_lease_is_still_its_own, insert),
        TRIAL(an_unconfirmed_rename_is_recognized, rebuild),
        TRIAL(failures_up_to_the_retry_limit_pass, insert),
        TRIAL(one_more_failure_fails_the_step_and_loses_nothing, insert),
        TRIAL(conflicts_do_not_count_against_the_retry_limit, insert),
        TRIAL(a_cursor_that_the_server_kills_is_reopened_where_it_was, insert),
    };
    return RUN_END_TO_END(tests);
}
