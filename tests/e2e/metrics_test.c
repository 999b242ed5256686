// What Prometheus and a health probe get from each node.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "shared/metrics/http.h"
#include "tests/support/copying.h"
#include "tests/support/markdown.h"
#include "tests/support/scrape.h"
#include "tests/support/trial.h"

constexpr int ITEMS_BEFORE_HOLD = CHUNKS_BEFORE_HOLD * TRIAL_CHUNK_SIZE;

static const char *of_trial(const Trial *trial, const char *name, const char *more) {
    return fixture_text(trial->fixture, "%s{job_name=\"%s\",step=\"post\"%s}", name, trial->target, more);
}

// Returns its port. The next free one is chosen only once this is taken.
static int start_serving(Fixture *fixture, const char *program, const char *setting, Process **node) {
    int port = free_loopback_port();
    *node = fixture_start(fixture, WORDS(program), WORDS(metrics_at(fixture, port), setting));
    WAIT_UNTIL(http_status(port, "/healthz") == 200);
    return port;
}

static void each_node_tells_of_a_running_job_and_promtool_accepts_it(const Trial *trial) {
    Fixture *fixture = trial->fixture;
    hold_after_chunks(fixture, CHUNKS_BEFORE_HOLD);
    fixture_set(fixture, "CHUNKLINE_JOB=%s", trial->job);
    Nodes nodes;
    int broker = start_serving(fixture, "chunkline-broker", nullptr, &nodes.broker);
    int worker = start_serving(fixture, "chunkline-worker", "CHUNKLINE_THREADS=1", &nodes.worker);
    int reader = start_serving(fixture, "chunkline-reader", "CHUNKLINE_LOG_LEVEL=error", &nodes.reader);

    const char *written =
        of_trial(trial, "chunkline_phase_items_total", ",phase=\"read\",outcome=\"written\"");
    WAIT_UNTIL(scraped(reader, written) == ITEMS_BEFORE_HOLD);
    assert_true(scraped(reader, of_trial(trial, "chunkline_step_status", ",status=\"RUNNING\"")) == 1);
    WAIT_UNTIL(scraped(reader, of_trial(trial, "chunkline_step_progress_ratio", "")) == 0.25);
    const char *writing =
        of_trial(trial, "chunkline_phase_seconds_total", ",phase=\"read\",activity=\"writing\"");
    WAIT_UNTIL(scraped(reader, writing) > 0);
    WAIT_UNTIL(scraped(reader, "chunkline_reader_worker_threads") == 1);
    WAIT_UNTIL(scraped(worker, "chunkline_worker_held_units") == 2);
    WAIT_UNTIL(scraped(worker, "chunkline_worker_busy_seconds_total") > 0);
    assert_true(scraped(worker, "chunkline_worker_items_total{outcome=\"written\"}") == ITEMS_BEFORE_HOLD);
    WAIT_UNTIL(scraped(broker, "chunkline_broker_placed_units") == 2);
    WAIT_UNTIL(scraped(broker, "chunkline_broker_waiting_units") > 0);
    assert_true(scraped(broker, "chunkline_broker_readers") == 1);
    const int ports[] = {broker, worker, reader};
    for (size_t index = 0; index < G_N_ELEMENTS(ports); index++) {
        assert_promtool_accepts(fixture, ports[index]);
        assert_true(scraped(ports[index], "process_resident_memory_bytes") > 1 << 20);
        WAIT_UNTIL(http_status(ports[index], "/readyz") == 200);
    }

    process_stop(nodes.worker, SIGKILL);
    WAIT_UNTIL(scraped(broker, "chunkline_broker_workers") == 0);
    assert_true(scraped(broker, "chunkline_broker_lost_workers_total") == 1);
    assert_true(scraped(broker, "chunkline_broker_lost_units_total") == 2);
    assert_true(scraped(broker, "chunkline_log_events_total{level=\"warn\"}") == 1);
    fail_point_clear(fixture);
    worker = start_serving(fixture, "chunkline-worker", nullptr, &nodes.worker);
    assert_exits(nodes.reader, 0);
    constexpr int REST = TRIAL_CHUNKS - CHUNKS_BEFORE_HOLD;
    assert_true(scraped(worker, "chunkline_worker_units_total{outcome=\"done\"}") == REST);
    assert_true(scraped(worker, "chunkline_worker_unit_duration_seconds_count") == REST);
    assert_true(scraped(broker, "chunkline_broker_results_total") == TRIAL_CHUNKS);
    assert_true(scraped(broker, "chunkline_broker_forwarded_bytes_total") > TRIAL_ITEMS);
    assert_int_equal(process_stop(nodes.worker, SIGTERM), 0);
}

static void a_run_keeps_the_port_from_its_children_and_tells_of_ended_steps(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    const char *job = fixture_file(
        fixture, "job.yaml",
        "job: nightly\nsteps:\n"
        "  - {name: copy, read: {collection: @db.source}, write: {collection: @db.target}}\n"
        "  - {name: wait, task: {exec: [sh, -c, 'test -z \"$CHUNKLINE_METRICS\" && touch asleep && "
        "until test -e awake; do sleep 0.05; done']}}\n");
    int port = free_loopback_port();
    fixture_set(fixture, "%s", metrics_at(fixture, port));
    Process *run = start_chunkline(fixture, "run", job);
    WAIT_UNTIL(g_file_test(fixture_text(fixture, "%s/asleep", fixture->folder), G_FILE_TEST_EXISTS));
    assert_true(
        scraped(port, "chunkline_step_items{job_name=\"nightly\",step=\"copy\",outcome=\"written\"}") == 2);
    assert_true(
        scraped(port, "chunkline_step_status{job_name=\"nightly\",step=\"copy\",status=\"COMPLETED\"}") == 1);
    assert_true(
        scraped(port, "chunkline_step_status{job_name=\"nightly\",step=\"copy\",status=\"RUNNING\"}") == 0);
    assert_true(scraped(port, "chunkline_reader_child_deaths_total") == 0);
    assert_int_equal(http_status(port, "/readyz"), 200);
    assert_promtool_accepts(fixture, port);
    exited(start_chunkline(fixture, "status"), 0);
    exited(start_chunkline(fixture, "check", job), 0);
    fixture_file(fixture, "awake", "\n");
    assert_exits(run, 0);
    assert_int_equal(event_count(run, "metrics.started"), 1);
}

static void a_terminals_bar_leaves_the_metrics_alone(const Trial *trial) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_int_equal(unlockpt(terminal), 0);
    hold_after_chunks(trial->fixture, CHUNKS_BEFORE_HOLD);
    int port = free_loopback_port();
    g_autofree char *program = built_path("bin/chunkline");
    fixture_start(
        trial->fixture,
        WORDS("sh", "-c", "exec \"$0\" run \"$1\" 2>\"$2\"", program, trial->job, ptsname(terminal)),
        WORDS("TERM=xterm", "CHUNKLINE_BROKER", metrics_at(trial->fixture, port)));
    const char *commits = of_trial(trial, "chunkline_phase_commits_total", ",phase=\"read\"");
    WAIT_UNTIL(scraped(port, commits) > 0);
    close(terminal);
}

static void the_alerts_in_the_docs_are_valid_and_name_only_metrics_that_exist(Fixture *fixture) {
    static const char PAGE[] = {
#embed "../../docs/monitoring.md" suffix(, 0)
    };
    g_autofree char *rules = first_capture(PAGE, "^(groups:[^`]*)");
    assert_exits(
        fixture_start(fixture,
                      WORDS("promtool", "check", "rules", fixture_file(fixture, "rules.yaml", "%s", rules)),
                      WORDS()),
        0);
    g_autoptr(GRegex) names = g_regex_new("chunkline_\\w+?(?=(_bucket)?\\b)", 0, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(names, PAGE, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        assert_contains(PAGE, fixture_text(fixture, "\n| `%s` | ", name));
    }
}

static void a_worker_is_ready_only_with_a_broker(Fixture *fixture) {
    Process *worker = nullptr;
    int port = start_serving(fixture, "chunkline-worker", nullptr, &worker);
    WAIT_UNTIL(strstr(http_request(port, "GET", "/readyz"), "waiting for the broker"));
    assert_int_equal(http_status(port, "/readyz"), 503);
    Process *broker = start_broker(fixture);
    WAIT_UNTIL(scraped(port, "chunkline_ready") == 1);
    process_stop(broker, SIGTERM);
    WAIT_UNTIL(http_status(port, "/readyz") == 503);
    assert_int_equal(http_status(port, "/healthz"), 200);
}

static void a_node_that_is_stuck_writing_its_log_is_unhealthy(Fixture *fixture) {
    const char *path = fixture_text(fixture, "%s/log", fixture->folder);
    assert_int_equal(mkfifo(path, 0600), 0);
    int log = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    int port = free_loopback_port();
    g_autofree char *program = built_path("bin/chunkline-broker");
    fixture_start(fixture, WORDS("sh", "-c", "exec \"$0\" 2>\"$1\"", program, path),
                  WORDS(SHORT_LEASE, metrics_at(fixture, port)));
    WAIT_UNTIL(http_status(port, "/readyz") == 200);
    while (write(log, "\n", 1) == 1) {
    }
    start_worker(fixture);
    WAIT_UNTIL(http_status(port, "/healthz") == 503);
    WAIT_UNTIL(scraped(port, "chunkline_healthy") == 0);
    char bytes[1 << 16];
    assert_true(read(log, bytes, sizeof bytes) > 0);
    WAIT_UNTIL(http_status(port, "/healthz") == 200);
    close(log);
}

static void a_bad_address_or_a_busy_port_is_exit_2(Fixture *fixture) {
    for (const char *const *bad = WORDS("9570", "localhost", "localhost:0", "localhost:65536", "http://a:1");
         *bad; bad++) {
        assert_usage_error(start_broker(fixture, fixture_text(fixture, "CHUNKLINE_METRICS=%s", *bad)),
                           "CHUNKLINE_METRICS has a bad value; expected HOST:PORT");
    }
    Process *broker = nullptr;
    fixture_set(fixture, "%s",
                metrics_at(fixture, start_serving(fixture, "chunkline-broker", nullptr, &broker)));
    static const char BUSY[] = "(CHUNKLINE_METRICS): Address already in use";
    assert_usage_error(start_broker(fixture), BUSY);
    assert_usage_error(start_worker(fixture), BUSY);
    assert_usage_error(start_reader(fixture, COPY_JOB(fixture)), BUSY);
    assert_run_refused(fixture, COPY_JOB(fixture), BUSY);
}

static bool has_hung_up(int client) {
    return poll(&(struct pollfd){.fd = client, .events = POLLRDHUP}, 1, 0) == 1;
}

static void clients_are_limited_in_number_and_in_time(Fixture *fixture) {
    Process *broker = nullptr;
    int port = start_serving(fixture, "chunkline-broker", nullptr, &broker);
    assert_int_equal(http_status(port, "/"), 404);
    assert_contains(http_request(port, "POST", "/metrics"), " 405 ");
    assert_true(g_str_has_suffix(http_request(port, "HEAD", "/metrics"), "\r\n\r\n"));
    int clients[HTTP_MOST_PER_CLIENT];
    for (size_t index = 0; index < G_N_ELEMENTS(clients); index++) {
        clients[index] = connect_to_port(port);
    }
    assert_int_equal(http_status(port, "/healthz"), 0);
    // This one is never idle.
    WAIT_UNTIL(send(clients[0], "G", 1, MSG_NOSIGNAL) < 0);
    for (size_t index = 0; index < G_N_ELEMENTS(clients); index++) {
        WAIT_UNTIL(has_hung_up(clients[index]));
        close(clients[index]);
    }
    WAIT_UNTIL(http_status(port, "/healthz") == 200);
    assert_int_equal(process_stop(broker, SIGTERM), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(each_node_tells_of_a_running_job_and_promtool_accepts_it, insert),
        END_TO_END(a_run_keeps_the_port_from_its_children_and_tells_of_ended_steps),
        TRIAL(a_terminals_bar_leaves_the_metrics_alone, insert),
        END_TO_END(the_alerts_in_the_docs_are_valid_and_name_only_metrics_that_exist),
        END_TO_END(a_worker_is_ready_only_with_a_broker),
        END_TO_END(a_node_that_is_stuck_writing_its_log_is_unhealthy),
        END_TO_END(a_bad_address_or_a_busy_port_is_exit_2),
        END_TO_END(clients_are_limited_in_number_and_in_time),
    };
    return RUN_END_TO_END(tests);
}
