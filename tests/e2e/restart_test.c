// Readers are stopped, killed and frozen, and the same command takes up their work.
#include "tests/support/copying.h"
#include "tests/support/trial.h"

static void assert_resumes(const Trial *trial) {
    Process *reader = trial_reader(trial);
    assert_ends_well(trial, reader);
    assert_event(reader, "job.started", "{'resumed': true}");
}

static void assert_target_is_old(const Trial *trial) {
    assert_int_equal(db_count(trial->fixture->db, trial->target, "{}"), 1);
    assert_int_equal(db_count(trial->fixture->db, trial->target, "{'old': true}"), 1);
}

static int64_t profiled_reads(const Trial *trial) {
    g_autoptr(bson_t) sum = db_first(
        trial->fixture->db, "system.profile",
        "{'$match': {'appName': 'chunkline-reader', 'ns': '%s.%s', 'op': {'$in': ['query', 'getmore']}}}, "
        "{'$group': {'_id': 0, 'items': {'$sum': '$nreturned'}}}",
        trial->fixture->db_name, trial->source);
    assert_true(sum != nullptr);
    return value_integer(value_field(value_of_bson(sum), "items"));
}

// One worker stays in the third chunk while another commits later ones, so the receipts have a gap.
static void a_killed_reader_rereads_only_what_was_not_committed(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    start_broker(fixture);
    Process *frozen = trial_faulty_worker(trial, "FAULT=freeze-after-write");
    Process *reader = trial_reader(trial, SHORT_LEASE);
    await_frozen(frozen);
    hold_after_chunks(fixture, CHUNKS_BEFORE_HOLD);
    Process *held = start_worker(fixture);
    fail_point_await(fixture, 1);
    process_stop(reader, SIGKILL);
    process_stop(frozen, SIGKILL);
    process_stop(held, SIGKILL);
    fail_point_clear(fixture);

    db_do(fixture->db, "{'profile': 2}");
    start_worker(fixture);
    Process *successor = trial_reader(trial);
    assert_ends_well(trial, successor);
    assert_int_equal(profiled_reads(trial), TRIAL_ITEMS - ((2 + CHUNKS_BEFORE_HOLD) * TRIAL_CHUNK_SIZE));
}

static void chunks_committed_after_the_readers_death_are_counted_once(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, SHORT_LEASE);
    process_stop(nodes.reader, SIGKILL);
    fail_point_clear(trial->fixture);
    assert_resumes(trial);
}

static void assert_wakes_to_find_itself_replaced(Process *reader) {
    assert_int_equal(process_stop(reader, SIGCONT), 1);
    assert_contains(event_text(reader, "job.finished", "error"), "another has taken over");
}

static void a_frozen_reader_wakes_while_its_successor_runs(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, SHORT_LEASE);
    process_signal(nodes.reader, SIGSTOP);
    await_frozen(nodes.reader);
    Process *successor = trial_reader(trial);
    event_await(nodes.worker, "chunk.dropped");
    hold_after_chunks(trial->fixture, CHUNKS_BEFORE_HOLD);
    fail_point_await(trial->fixture, 1);
    assert_wakes_to_find_itself_replaced(nodes.reader);
    fail_point_clear(trial->fixture);
    assert_ends_well(trial, successor);
}

// It is frozen as it is about to issue more tickets, which its successor can no longer clear away.
static void a_frozen_reader_wakes_after_its_successor_has_finished(const Trial *trial) {
    constexpr int EARLIER_INSERTS = 3; // the step's execution, the plan and the first tickets
    hold_command(trial->fixture, "chunkline-reader", "insert", EARLIER_INSERTS);
    Nodes nodes = {start_broker(trial->fixture), start_worker(trial->fixture),
                   trial_reader(trial, SHORT_LEASE)};
    fail_point_await(trial->fixture, 1);
    process_signal(nodes.reader, SIGSTOP);
    await_frozen(nodes.reader);
    fail_point_clear(trial->fixture);
    assert_resumes(trial);
    assert_wakes_to_find_itself_replaced(nodes.reader);
    assert_target_is_right(trial);
    assert_nothing_left(trial->fixture);
    assert_exits(trial_reader(trial), 4);
}

static void a_stopped_reader_finishes_the_chunks_in_hand(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, nullptr);
    process_signal(nodes.reader, SIGTERM);
    event_await(nodes.reader, "step.stopping");
    fail_point_clear(trial->fixture);
    assert_exits(nodes.reader, 3);
    assert_event(nodes.reader, "job.finished", "{'status': 'STOPPED'}");
    assert_in_range(event_integer(nodes.reader, "step.finished", "commits"), CHUNKS_BEFORE_HOLD + 1,
                    CHUNKS_BEFORE_HOLD + 2);
    assert_resumes(trial);
}

static void a_stopped_reader_cuts_off_chunks_that_outlast_its_lease(const Trial *trial) {
    Nodes nodes = trial_start_and_hold(trial, SHORT_LEASE);
    assert_int_equal(process_stop(nodes.reader, SIGINT), 3);
    assert_int_equal(event_integer(nodes.reader, "step.finished", "commits"), CHUNKS_BEFORE_HOLD);
    assert_target_is_old(trial);
    fail_point_clear(trial->fixture);
    assert_resumes(trial);
}

static unsigned count_running(Process **readers, size_t count, Process **running) {
    unsigned found = 0;
    for (size_t index = 0; index < count; index++) {
        if (process_running(readers[index])) {
            *running = readers[index];
            found++;
        }
    }
    return found;
}

static void of_eight_readers_one_runs(const Trial *trial) {
    Process *readers[8];
    for (size_t index = 0; index < G_N_ELEMENTS(readers); index++) {
        readers[index] = trial_reader(trial);
    }
    Process *winner = nullptr;
    WAIT_UNTIL(count_running(readers, G_N_ELEMENTS(readers), &winner) == 1);
    start_broker(trial->fixture);
    start_worker(trial->fixture);
    for (size_t index = 0; index < G_N_ELEMENTS(readers); index++) {
        assert_exits(readers[index], readers[index] == winner ? 0 : 5);
    }
    assert_ends_well(trial, winner);
    assert_int_equal(db_count(trial->fixture->repository, "executions", "{}"), 1);
}

static Process *start_and_hold_publishing(const Trial *trial, const char *reader_setting) {
    hold_command(trial->fixture, "chunkline-reader", "renameCollection", 0);
    start_broker(trial->fixture);
    start_worker(trial->fixture);
    Process *reader = trial_reader(trial, reader_setting);
    fail_point_await(trial->fixture, 1);
    return reader;
}

static void a_reader_is_killed_just_before_publishing(const Trial *trial) {
    process_stop(start_and_hold_publishing(trial, SHORT_LEASE), SIGKILL);
    assert_target_is_old(trial);
    fail_point_clear(trial->fixture);
    assert_resumes(trial);
}

static void a_reader_is_killed_between_publishing_and_recording_it(const Trial *trial) {
    Process *reader = start_and_hold_publishing(trial, SHORT_LEASE);
    hold_command(trial->fixture, "chunkline-reader", "update", 0);
    WAIT_UNTIL(collection_count(trial->fixture->db, "^chunkline_staging") == 0);
    process_stop(reader, SIGKILL);
    assert_int_equal(event_count(reader, "step.finished"), 0);
    fail_point_clear(trial->fixture);
    assert_resumes(trial);
}

static void one_instance_at_a_time_rebuilds_a_target(const Trial *trial) {
    Process *reader = start_and_hold_publishing(trial, nullptr);
    Trial rival = *trial;
    rival.job = trial_job(trial, "rival", "");
    Process *refused = trial_reader(&rival);
    assert_exits(refused, 1);
    assert_contains(event_text(refused, "job.finished", "error"), "is being rebuilt by");
    assert_target_is_old(trial);
    fail_point_clear(trial->fixture);
    assert_ends_well(trial, reader);
    assert_resumes(&rival);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL_IN_EVERY_MODE(a_killed_reader_rereads_only_what_was_not_committed),
        TRIAL(chunks_committed_after_the_readers_death_are_counted_once, upsert),
        TRIAL(a_frozen_reader_wakes_while_its_successor_runs, insert),
        TRIAL(a_frozen_reader_wakes_after_its_successor_has_finished, rebuild),
        TRIAL(a_stopped_reader_finishes_the_chunks_in_hand, upsert),
        TRIAL(a_stopped_reader_cuts_off_chunks_that_outlast_its_lease, rebuild),
        TRIAL(of_eight_readers_one_runs, insert),
        TRIAL(a_reader_is_killed_just_before_publishing, rebuild),
        TRIAL(a_reader_is_killed_between_publishing_and_recording_it, rebuild),
        TRIAL(one_instance_at_a_time_rebuilds_a_target, rebuild),
    };
    return RUN_END_TO_END(tests);
}
