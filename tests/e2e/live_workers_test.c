// `chunkline status` lists the live workers.
#include "shared/base/clock.h"
#include "shared/node/startup.h"
#include "tests/support/copying.h"
#include "tests/support/network.h"
#include "tests/support/trial.h"

#define STATUS(fixture, ...) exited(start_chunkline(fixture, "status" __VA_OPT__(, ) __VA_ARGS__), 0)

// The number at a dotted path in the JSON that the command printed; -1 if there is none.
static int64_t number_at(Process *status, const char *path) {
    g_autoptr(bson_t) document = json("%s", process_output(status));
    bson_iter_t top;
    bson_iter_t found;
    if (!bson_iter_init(&top, document) || !bson_iter_find_descendant(&top, path, &found)) {
        return -1;
    }
    return BSON_ITER_HOLDS_DATE_TIME(&found) ? bson_iter_date_time(&found) : bson_iter_as_int64(&found);
}

static void a_shared_brokers_idle_workers_are_listed_until_they_leave(Fixture *fixture) {
    use_tcp(fixture);
    int64_t before = wall_clock_ms();
    Process *broker = start_broker(fixture);
    Process *worker = start_worker(fixture, "CHUNKLINE_THREADS=3");
    event_await(broker, "worker.joined");
    Process *status = nullptr;
    WAIT_UNTIL(number_at(status = STATUS(fixture, "--workers", "--json"), "0.pid") == process_id(worker));
    assert_int_equal(number_at(status, "0.threads"), 3);
    assert_int_equal(number_at(status, "0.units"), 0);
    assert_in_range(number_at(status, "0.started_at"), before, wall_clock_ms());
    const char *row = fixture_text(fixture, "\n\\Q%s\\E +%d +3 +0  %s +20\\d\\d-", g_get_host_name(),
                                   process_id(worker), CHUNKLINE_VERSION);
    WAIT_UNTIL(g_regex_match_simple(row, process_output(STATUS(fixture)), 0, 0));
    assert_int_equal(event_count(broker, "worker.joined") + event_count(broker, "reader.joined"), 1);
    process_stop(worker, SIGTERM);
    WAIT_UNTIL(g_str_equal(process_output(STATUS(fixture, "--workers")), "No worker is live.\n"));
}

static void a_worker_that_both_the_broker_and_a_reader_know_is_listed_once(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    Nodes nodes = trial_start_and_hold(trial, nullptr);
    WAIT_UNTIL(number_at(STATUS(fixture, trial->target, "--json"), "workers.0.units") == 2);
    Process *status = STATUS(fixture, "--workers", "--json");
    assert_int_equal(number_at(status, "0.pid"), process_id(nodes.worker));
    assert_int_equal(number_at(status, "1.pid"), -1);
    process_stop(nodes.broker, SIGKILL);
    WAIT_UNTIL(number_at(STATUS(fixture, "--workers", "--json"), "0.pid") == -1);
}

static void the_workers_of_a_run_are_listed_for_as_long_as_it_lives(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    fixture_set(fixture, "CHUNKLINE_BROKER");
    fixture_set(fixture, "CHUNKLINE_LEASE_SECONDS=2");
    hold_after_chunks(fixture, CHUNKS_BEFORE_HOLD);
    Process *run = start_chunkline(fixture, "run", trial->job);
    event_await(run, "worker.started");
    const char *pid = fixture_text(fixture, " %" PRId64 " ", event_integer(run, "worker.started", "pid"));
    fail_point_await(fixture, 1);
    WAIT_UNTIL(strstr(process_output(STATUS(fixture)), pid));
    WAIT_UNTIL(strstr(process_output(STATUS(fixture, trial->target)), pid));
    WAIT_UNTIL(number_at(STATUS(fixture, "--json"), "0.workers.0.pid") > 0);
    process_stop(run, SIGKILL);
    WAIT_UNTIL(number_at(STATUS(fixture, trial->target, "--workers", "--json"), "0.pid") == -1);
}

static void a_broker_that_is_absent_frozen_or_a_strangers_only_gets_a_warning(Fixture *fixture) {
    assert_int_equal(
        event_count(
            exited(fixture_start(fixture, WORDS("chunkline", "status"), WORDS("CHUNKLINE_BROKER")), 0),
            nullptr),
        0);
    use_tcp(fixture);
    assert_int_equal(event_count(STATUS(fixture), "broker.silent"), 1);
    Process *broker = start_broker(fixture, "CHUNKLINE_SECRET=that of somebody else");
    event_await(broker, "broker.started");
    assert_int_equal(event_count(STATUS(fixture), "broker.silent"), 1);
    process_signal(broker, SIGSTOP);
    assert_int_equal(event_count(STATUS(fixture), "broker.silent"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_shared_brokers_idle_workers_are_listed_until_they_leave),
        TRIAL(a_worker_that_both_the_broker_and_a_reader_know_is_listed_once, insert),
        TRIAL(the_workers_of_a_run_are_listed_for_as_long_as_it_lives, insert),
        END_TO_END(a_broker_that_is_absent_frozen_or_a_strangers_only_gets_a_warning),
    };
    return RUN_END_TO_END(tests);
}
