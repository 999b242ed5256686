// What a program reads in the logs, and what a person sees on a terminal.
#include <fcntl.h>
#include <unistd.h>

#include "tests/support/copying.h"

static void assert_every_line_is_an_event(Process *process) {
    g_autoptr(GPtrArray) events = events_named(process, nullptr);
    g_auto(GStrv) lines = g_strsplit(process_log(process), "\n", 0);
    assert_int_equal(events->len, g_strv_length(lines) - 1);
    for (guint index = 0; index < events->len; index++) {
        Value event = value_of_bson(events->pdata[index]);
        g_autoptr(GDateTime) time =
            g_date_time_new_from_iso8601(value_text(value_field(event, "time")), nullptr);
        assert_non_null(time);
        assert_true(g_strv_contains(WORDS("debug", "info", "warn", "error"),
                                    value_text(value_field(event, "level"))));
        assert_true(
            g_strv_contains(WORDS("reader", "broker", "worker"), value_text(value_field(event, "node"))));
        const char *name = value_text(value_field(event, "event"));
        bool of_chunk = g_str_has_prefix(name, "chunk.");
        bool of_step = of_chunk || g_str_has_prefix(name, "step.");
        if (of_step || g_str_has_prefix(name, "job.")) {
            assert_string_equal(value_text(value_field(event, "job")), "copying");
            assert_non_null(value_text(value_field(event, "instance")));
        }
        assert_true(!of_step || value_text(value_field(event, "step")));
        assert_true(!of_chunk || value_integer(value_field(event, "chunk")) > 0);
    }
}

static void every_line_is_json_with_the_common_fields(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 'a\\n\\u0022\\u001b\\u00e9'}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': 1}}");
    fixture_set(fixture, "CHUNKLINE_LOG_LEVEL=debug");
    const char *job = COPY_JOB(fixture, .chunk_size = 1);
    Process *failed = run_job(fixture, job, 1);
    assert_every_line_is_an_event(failed);
    assert_event(failed, "step.finished", "{'level': 'error', 'status': 'FAILED', 'exit_status': 'FAILED'}");

    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    Process *resumed = run_job(fixture, job, 0);
    assert_every_line_is_an_event(resumed);
    assert_event(resumed, "step.finished",
                 "{'node': 'reader', 'step': 'copy', 'status': 'COMPLETED', 'exit_status': 'COMPLETED', "
                 "'read': 2, 'filtered': 0, 'skipped': 0, 'read_skips': 0, 'process_skips': 0, "
                 "'write_skips': 0, 'written': 2, 'unchanged': 0, 'commits': 2, 'redelivered': 0}");
    assert_true(event_integer(resumed, "step.finished", "rollbacks") >= 1);
    assert_string_equal(process_output(resumed), "");
}

static void a_reader_says_what_it_is_waiting_for(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    Process *reader = start_reader(fixture, COPY_JOB(fixture));
    event_await(reader, "broker.waiting");
    start_broker(fixture);
    event_await(reader, "worker.waiting");
    start_worker(fixture);
    assert_completed(reader, 1, 0);
}

// A worker writes at most 25 of its 2,000 items a second, which leaves time to watch.
static const char *slow_job(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 2000});
    fail_point_set(fixture, "'alwaysOn'",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'namespace': '@db.target', "
                   "'blockConnection': true, 'blockTimeMS': 200");
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    return COPY_JOB(fixture, .chunk_size = 5);
}

static void progress_events_tell_the_rate_and_the_time_left(Fixture *fixture) {
    Process *run = start_reader(fixture, slow_job(fixture));
    start_broker(fixture);
    start_worker(fixture);
    WAIT_UNTIL(strstr(process_log(run), "\"seconds_left\""));
    assert_int_equal(process_stop(run, SIGTERM), 3);
    int64_t read = event_integer(run, "step.progress", "read");
    assert_in_range(read, 1, 1999);
    assert_event(run, "step.progress", "{'total': 2000, 'percent': %d}", (int)(read / 20));
    assert_in_range(event_integer(run, "step.progress", "rate"), 0, 25);
    assert_true(event_integer(run, "step.progress", "seconds_left") >= (2000 - read) / 25);
    assert_event(run, "job.finished", "{'status': 'STOPPED', 'exit_status': 'STOPPED'}");
}

static bool screen_shows(int terminal, GString *screen, const char *pattern) {
    char bytes[4096];
    for (ssize_t size; (size = read(terminal, bytes, sizeof bytes)) > 0;) {
        g_string_append_len(screen, bytes, size);
    }
    return g_regex_match_simple(pattern, screen->str, 0, 0);
}

static void a_terminal_gets_text_and_a_progress_bar(Fixture *fixture) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    assert_int_equal(unlockpt(terminal), 0);
    g_autofree char *program = built_path("bin/chunkline");
    Process *run = fixture_start(
        fixture,
        WORDS("sh", "-c", "exec \"$0\" run \"$1\" 2>\"$2\"", program, slow_job(fixture), ptsname(terminal)),
        WORDS("TERM=xterm"));
    g_autoptr(GString) screen = g_string_new("");
    WAIT_UNTIL(
        screen_shows(terminal, screen, "\\r\\e\\[Kcopy \\[[# ]+\\] \\d+ read, \\d+/s, \\d+%, .* left"));
    process_signal(run, SIGINT);
    WAIT_UNTIL(screen_shows(terminal, screen, "job.finished +copying STOPPED"));
    assert_exits(run, 3);
    assert_null(strstr(screen->str, "\"event\""));
    close(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(every_line_is_json_with_the_common_fields),
        END_TO_END(a_reader_says_what_it_is_waiting_for),
        END_TO_END(progress_events_tell_the_rate_and_the_time_left),
        END_TO_END(a_terminal_gets_text_and_a_progress_bar),
    };
    return RUN_END_TO_END(tests);
}
