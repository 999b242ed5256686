// Steps that run a database command or a program.
#include "tests/support/copying.h"

#include <sys/stat.h>

// Leaves a process in the background for as long as the test's folder exists.
#define LINGER "while [ -f job.yaml ]; do sleep 0.1; done & "

// `step` is the keys of the one step beside its name. The task is on line 3.
static const char *job_with(Fixture *fixture, const char *step) {
    return fixture_file(fixture, "job.yaml", "job: chores\nsteps:\n  - {name: chore, %s}\n", step);
}

static const char *command_job(Fixture *fixture, const char *command) {
    return job_with(fixture, fixture_text(fixture, "task: {database: @db, command: %s}", command));
}

static const char *script_job(Fixture *fixture, const char *script) {
    assert_int_equal(chmod(fixture_file(fixture, "chore.sh", "#!/bin/sh\n%s\n", script), 0700), 0);
    return job_with(fixture, "task: {exec: [./chore.sh]}");
}

// The lines of one stream, each followed by `|`.
static const char *output_of(Fixture *fixture, Process *reader, const char *stream) {
    g_autoptr(GPtrArray) events = events_named(reader, "task.output");
    g_autoptr(GString) lines = g_string_new(nullptr);
    for (guint index = 0; index < events->len; index++) {
        Value event = value_of_bson(events->pdata[index]);
        if (g_strcmp0(value_text(value_field(event, "stream")), stream) == 0) {
            g_string_append_printf(lines, "%s|", value_text(value_field(event, "message")));
        }
    }
    return fixture_text(fixture, "%s", lines->str);
}

static void write_commands_count_their_documents_and_fail_on_a_write_error(Fixture *fixture) {
    db_insert(fixture->db, "items", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}");
    Process *reader =
        run_job(fixture,
                command_job(fixture, "{update: items, updates: [{q: {}, u: {$set: {n: 1}}, multi: "
                                     "true}, {q: {_id: 3}, u: {n: 1}, upsert: true}]}"),
                0);
    assert_event(reader, "step.finished", "{'read': 3, 'written': 2, 'unchanged': 1}");
    assert_int_equal(db_count(fixture->db, "items", "{'n': 1}"), 3);

    const char *clash = command_job(fixture, "{insert: items, documents: [{_id: 4}, {_id: 1}]}");
    assert_event(assert_fails(run_job_again(fixture, clash, 1), "E11000"), "step.finished", "{'written': 1}");
    const char *bulk = job_with(
        fixture,
        fixture_text(fixture,
                     "task: {database: admin, command: {bulkWrite: 1, nsInfo: [{ns: @db.items}], ops: ["
                     "{insert: 0, document: {_id: 5}}, {insert: 0, document: {_id: 1}}]}}"));
    assert_event(assert_fails(run_job_again(fixture, bulk, 1), "E11000"), "step.finished", "{'written': 1}");
}

static void a_query_runs_and_leaves_no_cursor_open(Fixture *fixture) {
    db_insert(fixture->db, "items", "{'_id': 1}, {'_id': 2}, {'_id': 3}");
    run_job(fixture, command_job(fixture, "{find: items, batchSize: 1}"), 0);
    g_autoptr(bson_t) reply =
        db_ask(fixture->admin,
               "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$currentOp': {'idleCursors': "
               "true}}, {'$match': {'ns': '%s.items', 'type': 'idleCursor'}}]}",
               fixture->db_name);
    assert_true(value_empty(value_at_path(value_of_bson(reply), "cursor.firstBatch")));
}

static void fail_once(Fixture *fixture, const char *command, const char *how) {
    fail_point_set(fixture, "{'times': 1}", "'namespace': '%s.items', 'failCommands': ['%s'], %s",
                   fixture->db_name, command, how);
}

static void a_command_whose_outcome_is_unknown_is_repeated_only_if_that_is_safe(Fixture *fixture) {
    db_insert(fixture->db, "items", "{'_id': 1, 'n': 0}");
    fail_once(fixture, "update", "'writeConcernError': {'code': 91, 'errmsg': 'shutting down'}");
    const char *job = command_job(fixture, "{update: items, updates: [{q: {}, u: {$inc: {n: 1}}}]}");
    assert_fails(run_job(fixture, job, 1), "it may have taken effect");
    assert_holds(fixture->db, "items", "{'_id': 1, 'n': 1}");

    fail_once(fixture, "createIndexes", "'errorCode': 189");
    job = command_job(fixture, "{createIndexes: items, indexes: [{key: {n: 1}, name: n_1}]}");
    assert_int_equal(event_count(run_job_again(fixture, job, 0), "database.waiting"), 1);
    db_do(fixture->db, "{'dropIndexes': 'items', 'index': 'n_1'}");

    fail_once(fixture, "find", "'errorCode': 50");
    run_job_again(fixture, command_job(fixture, "{find: items, maxTimeMS: 1000}"), 1);
}

static void a_command_on_a_named_connection_outlasts_the_socket_timeout(Fixture *fixture) {
    const char *job =
        job_with(fixture, fixture_text(fixture, "task: {database: @db, connection: Old-Bank, command: "
                                                "{insert: items, documents: [{_id: 1}]}}"));
    assert_run_refused(fixture, job, "CHUNKLINE_MONGO_URI_OLD_BANK is not set");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_OLD_BANK=%s&socketTimeoutMS=100", db_test_uri());
    fail_once(fixture, "insert", "'blockConnection': true, 'blockTimeMS': 300");
    assert_completed(run_job(fixture, job, 0), 1, 0);
}

static void a_mistaken_task_is_refused_with_its_line(Fixture *fixture) {
    const char *const cases[][2] = {
        {"task: {exce: [ls]}", "did you mean `exec`"},
        {"task: {database: bank}", "`task` must be one of"},
        {"task: {exec: [ls], database: bank}", "does not go with `exec`"},
        {"task: {exec: ls -l}", "must be a list"},
        {"task: {exec: [ls, [a]]}", "cannot be a program's argument"},
        {"task: {exec: [ls, \"a\\0b\"]}", "NUL"},
        {"task: {command: {ping: 1}}", "`database` is missing"},
        {"task: {database: bank.ledger, command: {ping: 1}}", "a database's name alone"},
        {"task: {database: bank, command: {}}", "`command` is empty"},
        {"task: {database: bank, command: {drop: a, writeConcern: {w: 0}}}", "drop `writeConcern`"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        Process *check = start_chunkline(fixture, "check", job_with(fixture, cases[index][0]), "--offline");
        assert_contains(process_log(assert_usage_error(check, cases[index][1])), "job.yaml:3");
    }
}

static void a_program_gets_its_arguments_as_text_and_nothing_of_the_readers(Fixture *fixture) {
    script_job(fixture, "printf '%s\\n' \"$@\" \"$TASK_JOB $TASK_STEP ${CHUNKLINE_SECRET-none}\"; cat\n"
                        "{ echo $TASK_INSTANCE; test -f job.yaml && ls /proc/self/fd; } >&2");
    const char *job = fixture_file(fixture, "job.yaml",
                                   "job: chores\nparams: {day: {type: date}, text: {type: string}}\nsteps:\n"
                                   "  - name: chore\n    task: {exec: [./chore.sh, '${params.day}', "
                                   "'${params.text}', 7, 0.1, true, {$date: '2024-03-01T10:20:30Z'}]}\n");
    fixture_set(fixture, "CHUNKLINE_SECRET=0123456789abcdef");
    Process *reader =
        exited(start_chunkline(fixture, "run", job, "day=2024-03-01", "text=$HOME; * \"a\""), 0);
    assert_string_equal(output_of(fixture, reader, "stdout"),
                        "2024-03-01|$HOME; * \"a\"|7|0.1|true|2024-03-01T10:20:30Z|chores chore none|");
    // The fourth descriptor is the folder that `ls` reads.
    assert_string_equal(output_of(fixture, reader, "stderr"),
                        fixture_text(fixture, "%s|0|1|2|3|", event_text(reader, "job.started", "instance")));
}

static void any_output_becomes_events_and_the_last_complaint_is_the_error(Fixture *fixture) {
    const char *job = script_job(fixture, "printf 'a\\377\\0b\\r\\n\\n%01999d\\303\\251z' 0\n"
                                          "printf 'first\\ndisk full\\n\\n' >&2; " LINGER "exit 7");
    Process *reader = assert_fails(run_job(fixture, job, 1), "./chore.sh ended with exit code 7: disk full");
    assert_string_equal(output_of(fixture, reader, "stdout"),
                        fixture_text(fixture, "a\uFFFD\uFFFDb|%01999d|éz|", 0));
    assert_fails(run_job(fixture, script_job(fixture, "kill -PIPE $$"), 1), "ended with signal 13");
    assert_fails(run_job(fixture, job_with(fixture, "task: {exec: [chore.sh]}"), 1), "put `./` before");
}

static void a_program_is_run_again_up_to_the_retry_limit(Fixture *fixture) {
    script_job(fixture, "echo try; exit 1");
    Process *reader = run_job(fixture, job_with(fixture, "retry_limit: 1, task: {exec: [./chore.sh]}"), 1);
    assert_string_equal(output_of(fixture, reader, "stdout"), "try|try|");
}

static bool is_alive(const char *pid) {
    g_autofree char *path = g_strdup_printf("/proc/%s/cwd", pid);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void a_program_ends_when_the_lease_is_lost_or_the_reader_dies(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_LEASE_SECONDS=1");
    Process *reader = start_chunkline(fixture, "run", script_job(fixture, LINGER "echo $!; wait"));
    event_await(reader, "task.output");
    const char *grandchild = fixture_text(fixture, "%s", event_text(reader, "task.output", "message"));
    assert_true(is_alive(grandchild));
    db_do(fixture->repository,
          "{'update': 'leases', 'updates': [{'q': {}, 'u': {'$set': {'holder': 'another', "
          "'expires_at': {'$date': 0}}}}]}");
    assert_fails(reader, "another has taken over");
    WAIT_UNTIL(!is_alive(grandchild));

    reader = start_chunkline(fixture, "run", script_job(fixture, "echo $$; exec sleep 600"));
    event_await(reader, "task.output");
    const char *program = fixture_text(fixture, "%s", event_text(reader, "task.output", "message"));
    assert_true(is_alive(program));
    // A job of tasks alone starts no broker, whose socket would lie there.
    assert_false(
        g_file_test(fixture_text(fixture, "%s/chunkline-%u", fixture->folder, getuid()), G_FILE_TEST_EXISTS));
    process_stop(reader, SIGKILL);
    WAIT_UNTIL(!is_alive(program));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(write_commands_count_their_documents_and_fail_on_a_write_error),
        END_TO_END(a_query_runs_and_leaves_no_cursor_open),
        END_TO_END(a_command_whose_outcome_is_unknown_is_repeated_only_if_that_is_safe),
        END_TO_END(a_command_on_a_named_connection_outlasts_the_socket_timeout),
        END_TO_END(a_mistaken_task_is_refused_with_its_line),
        END_TO_END(a_program_gets_its_arguments_as_text_and_nothing_of_the_readers),
        END_TO_END(any_output_becomes_events_and_the_last_complaint_is_the_error),
        END_TO_END(a_program_is_run_again_up_to_the_retry_limit),
        END_TO_END(a_program_ends_when_the_lease_is_lost_or_the_reader_dies),
    };
    return RUN_END_TO_END(tests);
}
