// Partitions run in order and within their grid, and a fault costs only the work that was not committed.
#include "tests/support/partitioned.h"
#include "tests/support/trial.h"

constexpr int COMMITS_PER_DAY = TRIAL_CHUNKS / TRIAL_DAYS;
// So that a hold falls within the second day.
constexpr int COMMITS_BEFORE_HOLD = COMMITS_PER_DAY + 2;

static void hold_after_commits(const Trial *trial, int commits) {
    Fixture *fixture = trial->fixture;
    fail_point_set(fixture, fixture_text(fixture, "{'skip': %d}", commits),
                   "'failCommands': ['insert'], 'namespace': '%s.%s', 'errorCode': 112", fixture->db_name,
                   trial->target);
}

static Nodes start_and_hold(const Trial *trial, const char *reader_setting) {
    hold_after_commits(trial, COMMITS_BEFORE_HOLD);
    bool local = strcmp(trial->handler, "local") == 0;
    Nodes nodes = {local ? nullptr : start_broker(trial->fixture),
                   local ? nullptr : start_worker(trial->fixture), trial_reader(trial, reader_setting)};
    fail_point_await(trial->fixture, 1);
    return nodes;
}

static int64_t written_so_far(const Trial *trial) {
    return db_count(trial->fixture->db, trial->target, "{}");
}

// A range is read from the start of the value that it goes on in.
static void assert_reads_only_the_rest(const Trial *trial, const char *program, int64_t done) {
    constexpr int TIES = 4;
    assert_in_range(profile_sum(trial->fixture, program, trial->source, "nreturned"), TRIAL_ITEMS - done,
                    TRIAL_ITEMS - done + TIES - 1);
}

static void resume_with(const Trial *trial, const char *handler) {
    Trial changed = *trial;
    changed.handler = handler;
    changed.job = trial_job(&changed, trial->target, "");
    int64_t done = written_so_far(trial);
    profile_start(trial->fixture);
    Process *reader = trial_reader(&changed);
    assert_ends_well(trial, reader);
    assert_reads_only_the_rest(
        trial, strcmp(handler, "remote") == 0 ? "chunkline-worker" : "chunkline-reader", done);
    assert_int_equal(event_count(reader, "partition.planned"), 0);
    assert_int_equal(event_count(reader, "partition.started"), TRIAL_DAYS - 1);
    g_autoptr(bson_t) partitions = partitions_in_status(trial->fixture, trial->target);
    FOR_EACH_FIELD (partition, value_of_bson(partitions)) {
        assert_int_equal(value_integer(value_at_path(partition.value, "counts.written")),
                         TRIAL_ITEMS / TRIAL_DAYS);
    }
}

static void a_killed_reader_is_resumed_by_workers(const Trial *trial) {
    Nodes nodes = start_and_hold(trial, SHORT_LEASE);
    process_stop(nodes.reader, SIGKILL);
    if (nodes.worker) {
        process_stop(nodes.worker, SIGKILL);
    } else {
        start_broker(trial->fixture);
    }
    fail_point_clear(trial->fixture);
    assert_int_equal(written_so_far(trial), COMMITS_BEFORE_HOLD * TRIAL_CHUNK_SIZE);
    start_worker(trial->fixture);
    resume_with(trial, "remote");
}

static void a_stopped_reader_gets_its_range_back_and_is_resumed_in_chunks(const Trial *trial) {
    Nodes nodes = start_and_hold(trial, nullptr);
    process_signal(nodes.reader, SIGTERM);
    event_await(nodes.reader, "step.stopping");
    // The recall is on its way by the time that the held commit has been tried twice more.
    hold_after_commits(trial, 0);
    fail_point_await(trial->fixture, 2);
    fail_point_clear(trial->fixture);
    assert_exits(nodes.reader, 3);
    assert_int_equal(written_so_far(trial), (COMMITS_BEFORE_HOLD + 1) * TRIAL_CHUNK_SIZE);
    assert_int_equal(event_integer(nodes.reader, "step.finished", "written"), written_so_far(trial));
    if (!nodes.worker) {
        start_broker(trial->fixture);
        start_worker(trial->fixture);
    }
    resume_with(trial, "chunks");
}

static void a_worker_that_leaves_gives_its_range_back_at_the_next_commit(const Trial *trial) {
    Nodes nodes = start_and_hold(trial, nullptr);
    process_signal(nodes.worker, SIGTERM);
    event_await(nodes.worker, "worker.stopping");
    fail_point_clear(trial->fixture);
    assert_exits(nodes.worker, 0);
    int64_t done = written_so_far(trial);
    assert_int_equal(done, (COMMITS_BEFORE_HOLD + 1) * TRIAL_CHUNK_SIZE);
    profile_start(trial->fixture);
    start_worker(trial->fixture);
    assert_ends_well(trial, nodes.reader);
    assert_reads_only_the_rest(trial, "chunkline-worker", done);
    assert_int_equal(event_integer(nodes.reader, "step.finished", "redelivered"), 0);
}

// It is in the third commit of the first day.
static void lose_a_worker(const Trial *trial, int signal) {
    start_broker(trial->fixture);
    Process *worker = trial_faulty_worker(trial, "FAULT=freeze-after-write", SHORT_LEASE);
    Process *reader = trial_reader(trial);
    await_frozen(worker);
    process_signal(worker, signal);
    profile_start(trial->fixture);
    start_worker(trial->fixture);
    assert_ends_well(trial, reader);
    assert_reads_only_the_rest(trial, "chunkline-worker", (int64_t)2 * TRIAL_CHUNK_SIZE);
    assert_int_equal(event_integer(reader, "step.finished", "redelivered"), 1);
    if (signal == SIGSTOP) {
        process_signal(worker, SIGCONT);
        event_await(worker, "chunk.dropped");
        assert_target_is_right(trial);
    }
}

static void a_worker_is_killed_within_a_range(const Trial *trial) {
    lose_a_worker(trial, SIGKILL);
}

static void a_worker_is_frozen_within_a_range(const Trial *trial) {
    lose_a_worker(trial, SIGSTOP);
}

static void an_item_that_kills_each_worker_is_named(const Trial *trial) {
    constexpr int POISONED_ID = 52; // in the third commit of the third day
    Fixture *fixture = trial->fixture;
    mend_document(fixture->db, trial->source, POISONED_ID, "'poison': 'crash'");
    start_broker(fixture);
    Process *reader = trial_reader(trial);
    for (int deaths = 0; deaths < 4; deaths++) {
        assert_exits(trial_faulty_worker(trial), 128 + SIGKILL);
    }
    trial_faulty_worker(trial);
    assert_fails(reader, "the item with _id 52: it has killed or stalled");
    mend_document(fixture->db, trial->source, POISONED_ID, "'poison': 'none'");
    assert_ends_well(trial, trial_reader(trial));
}

static void a_planner_that_failed_plans_again(const Trial *trial) {
    constexpr int BAD_VALUE = 2;
    Fixture *fixture = trial->fixture;
    const char *const failing[] = {fixture_text(fixture, "['find'], 'namespace': '@db.%s'", trial->source),
                                   fixture_text(fixture, "['insert'], 'namespace': '%s.partitions'",
                                                mongoc_database_get_name(fixture->repository))};
    for (size_t index = 0; index < G_N_ELEMENTS(failing); index++) {
        fail_point_set(fixture, "'alwaysOn'", "'failCommands': %s, 'errorCode': %d", failing[index],
                       BAD_VALUE);
        assert_fails(trial_reader(trial), "failCommand");
        fail_point_clear(fixture);
        assert_int_equal(db_count(fixture->db, trial->target, "{'old': true}"), 1);
    }
    assert_ends_well(trial, trial_reader(trial));
    assert_int_equal(db_count(fixture->repository, "partitions", "{}"), TRIAL_DAYS);
}

// Only March 1, 3, 4 and 5 have items.
static void partitions_start_in_order_within_the_grid(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    fixture_set(fixture, "CHUNKLINE_THREADS=4");
    start_broker(fixture);
    hold_after_commits(trial, 0);
    Process *reader = start_reader(
        fixture,
        COPY_JOB(fixture, .source = fixture_text(fixture, "@db.%s", trial->source),
                 .target = fixture_text(fixture, "@db.%s", trial->target),
                 .read = "filter: {_id: {$not: {$mod: [5, 1]}}}",
                 .partition = fixture_text(
                     fixture,
                     "field: at, by: [month, day], from: 2024-02-28, to: 2024-04-02, grid: 2, handler: %s",
                     trial->handler)));
    start_worker(fixture);
    event_await(reader, "step.progress");
    WAIT_UNTIL(event_integer(reader, "step.progress", "partitions_done") == 3);
    assert_event(reader, "step.progress",
                 "{'partitions': 34, 'parent': '2024-03', 'parents': 3, 'parents_done': 1, 'children': 31, "
                 "'children_done': 1}");
    assert_contains(event_text(reader, "step.progress", "message"), "month 2/3 (2024-03), 1/31 days");
    WAIT_UNTIL(db_count(fixture->repository, "receipts", "{'partition': {'$in': [2, 4]}}") == 2);
    assert_int_equal(db_count(fixture->repository, "receipts", "{'partition': {'$gt': 4}}"), 0);
    fail_point_clear(fixture);
    assert_completed(reader, TRIAL_ITEMS - (TRIAL_ITEMS / TRIAL_DAYS), 0);
    g_autoptr(GPtrArray) started = events_named(reader, "partition.started");
    assert_int_equal(started->len, 34);
    for (guint number = 0; number < started->len; number++) {
        assert_int_equal(
            value_integer(value_at_path(value_of_bson(started->pdata[number]), "context.number")), number);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PARTITIONED_TRIAL(a_killed_reader_is_resumed_by_workers, insert, remote),
        PARTITIONED_TRIAL(a_killed_reader_is_resumed_by_workers, insert, local),
        PARTITIONED_TRIAL(a_killed_reader_is_resumed_by_workers, insert, chunks),
        PARTITIONED_TRIAL(a_stopped_reader_gets_its_range_back_and_is_resumed_in_chunks, insert, remote),
        PARTITIONED_TRIAL(a_stopped_reader_gets_its_range_back_and_is_resumed_in_chunks, insert, local),
        PARTITIONED_TRIAL(a_worker_that_leaves_gives_its_range_back_at_the_next_commit, insert, remote),
        PARTITIONED_TRIAL(a_worker_is_killed_within_a_range, upsert, remote),
        PARTITIONED_TRIAL(a_worker_is_killed_within_a_range, rebuild, remote),
        PARTITIONED_TRIAL(a_worker_is_frozen_within_a_range, insert, remote),
        PARTITIONED_TRIAL(an_item_that_kills_each_worker_is_named, insert, remote),
        PARTITIONED_TRIAL(a_planner_that_failed_plans_again, rebuild, local),
        PARTITIONED_TRIAL(partitions_start_in_order_within_the_grid, insert, remote),
        PARTITIONED_TRIAL(partitions_start_in_order_within_the_grid, insert, local),
        PARTITIONED_TRIAL(partitions_start_in_order_within_the_grid, insert, chunks),
    };
    return RUN_END_TO_END(tests);
}
