// `chunkline run` looks after the broker and the workers that it starts.
#include <poll.h>
#include <sys/syscall.h>

#include "tests/support/trial.h"

// The children log to their parent's standard error.
static Process *run_and_hold(const Trial *trial) {
    fixture_set(trial->fixture, "CHUNKLINE_BROKER");
    hold_after_chunks(trial->fixture, CHUNKS_BEFORE_HOLD);
    Process *run = start_chunkline(trial->fixture, "run", trial->job);
    event_await(run, "broker.started");
    event_await(run, "worker.started");
    fail_point_await(trial->fixture, 1);
    return run;
}

static const char *socket_path(Process *run) {
    return event_text(run, "broker.started", "endpoint") + strlen("ipc://");
}

// An orphan that nobody has reaped has ended too.
static bool has_ended(int64_t pid) {
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, (pid_t)pid, 0), .events = POLLIN};
    if (end.fd < 0) {
        return errno == ESRCH;
    }
    bool ended = poll(&end, 1, 0) == 1;
    close(end.fd);
    return ended;
}

static bool all_have_ended(Process *run, const char *started) {
    g_autoptr(GPtrArray) events = events_named(run, started);
    for (guint index = 0; index < events->len; index++) {
        if (!has_ended(value_integer(value_field(value_of_bson(events->pdata[index]), "pid")))) {
            return false;
        }
    }
    return true;
}

static bool children_have_ended(Process *run) {
    return all_have_ended(run, "broker.started") && all_have_ended(run, "worker.started");
}

static void assert_no_child_is_left(Process *run) {
    assert_true(children_have_ended(run));
    assert_false(g_file_test(socket_path(run), G_FILE_TEST_EXISTS));
}

static void kill_and_await_another(Process *run, const char *started) {
    unsigned before = event_count(run, started);
    assert_int_equal(kill((pid_t)event_integer(run, started, "pid"), SIGKILL), 0);
    event_await_count(run, started, before + 1);
}

static void killed_children_are_replaced_and_none_outlives_the_job(const Trial *trial) {
    Process *run = run_and_hold(trial);
    kill_and_await_another(run, "worker.started");
    kill_and_await_another(run, "broker.started");
    fail_point_clear(trial->fixture);
    assert_ends_well(trial, run);
    assert_int_equal(event_count(run, "child.died"), 2);
    assert_no_child_is_left(run);
}

static void an_interrupt_to_the_whole_group_stops_the_job_in_good_order(const Trial *trial) {
    Process *run = run_and_hold(trial);
    // As a terminal sends it.
    assert_int_equal(killpg(process_id(run), SIGINT), 0);
    event_await(run, "step.stopping");
    fail_point_clear(trial->fixture);
    assert_exits(run, 3);
    assert_int_equal(event_count(run, "child.died"), 0);
    assert_no_child_is_left(run);
    assert_ends_well(trial, start_chunkline(trial->fixture, "run", trial->job));
}

static void the_children_die_with_a_killed_run(const Trial *trial) {
    fixture_set(trial->fixture, SHORT_LEASE);
    Process *run = run_and_hold(trial);
    assert_true(g_file_test(socket_path(run), G_FILE_TEST_EXISTS));
    process_stop(run, SIGKILL);
    WAIT_UNTIL(children_have_ended(run));
    assert_no_child_is_left(run);
    fail_point_clear(trial->fixture);
    assert_ends_well(trial, start_chunkline(trial->fixture, "run", trial->job));
}

static bool ends_on_sigterm(Process *process) {
    process_signal(process, SIGTERM);
    return !process_running(process);
}

// A parent with several threads dies several times over.
static void a_broker_removes_its_socket_however_often_it_is_told_to_stop(Fixture *fixture) {
    Process *broker = start_broker(fixture);
    event_await(broker, "broker.started");
    WAIT_UNTIL(ends_on_sigterm(broker));
    assert_exits(broker, 0);
    assert_false(g_file_test(socket_path(broker), G_FILE_TEST_EXISTS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(killed_children_are_replaced_and_none_outlives_the_job, insert),
        TRIAL(an_interrupt_to_the_whole_group_stops_the_job_in_good_order, rebuild),
        TRIAL(the_children_die_with_a_killed_run, upsert),
        END_TO_END(a_broker_removes_its_socket_however_often_it_is_told_to_stop),
    };
    return RUN_END_TO_END(tests);
}
