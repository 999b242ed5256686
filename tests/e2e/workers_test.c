// Workers and brokers come, go, die and freeze while a reader runs.
#include "tests/support/trial.h"

// Well short of the minute after which the server itself would abort an abandoned transaction.
constexpr int RECOVERY_SECONDS = 30;

static int64_t redelivered(Process *reader) {
    return event_integer(reader, "step.finished", "redelivered");
}

static int64_t written_so_far(const Trial *trial) {
    return db_count(trial->fixture->db, trial->target, "{}");
}

static void a_reader_waits_for_a_broker_and_then_for_a_worker(const Trial *trial) {
    Process *reader = trial_reader(trial);
    event_await(reader, "broker.waiting");
    start_broker(trial->fixture);
    event_await(reader, "worker.waiting");
    start_worker(trial->fixture, "CHUNKLINE_THREADS=3");
    assert_ends_well(trial, reader);
    assert_int_equal(redelivered(reader), 0);
}

static void a_worker_waits_for_a_broker(const Trial *trial) {
    Process *worker = start_worker(trial->fixture);
    Process *reader = trial_reader(trial);
    event_await(worker, "broker.waiting");
    Process *broker = start_broker(trial->fixture);
    assert_ends_well(trial, reader);
    assert_int_equal(process_stop(worker, SIGINT), 0);
    assert_int_equal(process_stop(broker, SIGINT), 0);
}

static void a_worker_leaves_after_the_work_in_hand_and_another_joins(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, nullptr);
    process_signal(nodes.worker, SIGTERM);
    event_await(nodes.worker, "worker.stopping");
    fail_point_clear(trial->fixture);
    assert_exits(nodes.worker, 0);
    assert_int_equal(written_so_far(trial), (CHUNKS_BEFORE_HOLD + 1) * TRIAL_CHUNK_SIZE);
    event_await(nodes.broker, "worker.left");
    start_worker(trial->fixture);
    assert_ends_well(trial, nodes.reader);
    assert_int_equal(redelivered(nodes.reader), 0);
}

static void two_jobs_share_one_worker(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    Trial other = trial_new(fixture, "other", "insert");
    start_broker(fixture);
    Process *reader = trial_reader(trial);
    Process *other_reader = trial_reader(&other);
    event_await(reader, "worker.waiting");
    event_await(other_reader, "worker.waiting");
    hold_after_chunks(fixture, TRIAL_CHUNKS);
    start_worker(fixture);
    fail_point_await(fixture, 1);
    assert_in_range(written_so_far(trial), TRIAL_CHUNK_SIZE, TRIAL_ITEMS - TRIAL_CHUNK_SIZE);
    assert_int_equal(written_so_far(trial) + written_so_far(&other), TRIAL_ITEMS);
    fail_point_clear(fixture);
    assert_completes(&other, other_reader);
    assert_ends_well(trial, reader);
}

// Returns once the worker is frozen in its third chunk.
static Nodes start_and_freeze(const Trial *trial, const char *fault) {
    Nodes nodes = {start_broker(trial->fixture), trial_faulty_worker(trial, fault, SHORT_LEASE),
                   trial_reader(trial)};
    await_frozen(nodes.worker);
    return nodes;
}

static void assert_another_worker_finishes(const Trial *trial, Process *reader) {
    start_worker(trial->fixture);
    process_wait_within(reader, RECOVERY_SECONDS);
    assert_ends_well(trial, reader);
    assert_true(redelivered(reader) > 0);
    assert_int_equal(redelivered(reader), event_count(reader, "chunk.redelivered"));
}

static void a_worker_is_killed_between_its_write_and_its_receipt(const Trial *trial) {
    Nodes nodes = start_and_freeze(trial, "FAULT=freeze-after-write");
    process_stop(nodes.worker, SIGKILL);
    assert_another_worker_finishes(trial, nodes.reader);
}

static void assert_waking_changes_nothing(const Trial *trial, Process *worker) {
    process_signal(worker, SIGCONT);
    event_await(worker, "chunk.dropped");
    assert_int_equal(process_stop(worker, SIGTERM), 0);
    assert_target_is_right(trial);
    assert_nothing_left(trial->fixture);
}

static void a_worker_frozen_in_a_transaction_holds_nobody_up(const Trial *trial) {
    Nodes nodes = start_and_freeze(trial, "FAULT=freeze-after-write");
    assert_int_equal(open_transactions(trial->fixture), 1);
    assert_another_worker_finishes(trial, nodes.reader);
    assert_waking_changes_nothing(trial, nodes.worker);
}

static void a_worker_that_wakes_after_publishing_writes_nothing(const Trial *trial) {
    Nodes nodes = start_and_freeze(trial, "FAULT=freeze-before-write");
    assert_another_worker_finishes(trial, nodes.reader);
    assert_waking_changes_nothing(trial, nodes.worker);
}

static void a_worker_given_up_for_dead_works_again_when_it_wakes(const Trial *trial) {
    Nodes nodes = start_and_freeze(trial, "FAULT=freeze-after-write");
    event_await(nodes.broker, "worker.lost");
    process_signal(nodes.worker, SIGCONT);
    assert_ends_well(trial, nodes.reader);
}

static void a_killed_broker_is_replaced(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, nullptr);
    process_stop(nodes.broker, SIGKILL);
    // The held chunk commits with nobody to tell, or just as it is handed out again.
    fail_point_clear(trial->fixture);
    start_broker(trial->fixture);
    assert_ends_well(trial, nodes.reader);
}

static void a_chunk_slower_than_the_lease_is_not_taken_away(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    fixture_set(fixture, "CHUNKLINE_LEASE_SECONDS=2");
    fail_point_set(fixture, "{'times': 1}",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'blockConnection': true, "
                   "'blockTimeMS': 3000");
    start_broker(fixture);
    start_worker(fixture);
    start_worker(fixture);
    Process *reader = trial_reader(trial);
    fail_point_await(fixture, 1);
    assert_ends_well(trial, reader);
    assert_int_equal(redelivered(reader), 0);
}

static void a_worker_on_another_cluster_writes_nothing(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    const char *elsewhere = fixture_mongod(fixture, (MongodOptions){})->uri;
    start_broker(fixture);
    Process *stray = start_worker(fixture, fixture_text(fixture, "CHUNKLINE_MONGO_URI=%s", elsewhere));
    Process *reader = trial_reader(trial);
    assert_exits(reader, 1);
    assert_contains(event_text(reader, "job.finished", "error"), "same cluster");
    assert_int_equal(process_stop(stray, SIGTERM), 0);
    g_autoptr(bson_t) listed = db_ask(fixture_connect(fixture, elsewhere), "{'listCollections': 1}");
    assert_true(value_empty(value_at_path(value_of_bson(listed), "cursor.firstBatch")));
    start_worker(fixture);
    assert_ends_well(trial, trial_reader(trial));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(a_reader_waits_for_a_broker_and_then_for_a_worker, upsert),
        TRIAL(a_worker_waits_for_a_broker, rebuild),
        TRIAL(a_worker_leaves_after_the_work_in_hand_and_another_joins, insert),
        TRIAL(two_jobs_share_one_worker, insert),
        TRIAL_IN_EVERY_MODE(a_worker_is_killed_between_its_write_and_its_receipt),
        TRIAL(a_worker_frozen_in_a_transaction_holds_nobody_up, insert),
        TRIAL(a_worker_frozen_in_a_transaction_holds_nobody_up, upsert),
        TRIAL(a_worker_that_wakes_after_publishing_writes_nothing, rebuild),
        TRIAL(a_worker_given_up_for_dead_works_again_when_it_wakes, insert),
        TRIAL_IN_EVERY_MODE(a_killed_broker_is_replaced),
        TRIAL(a_chunk_slower_than_the_lease_is_not_taken_away, insert),
        TRIAL(a_worker_on_another_cluster_writes_nothing, rebuild),
    };
    return RUN_END_TO_END(tests);
}
