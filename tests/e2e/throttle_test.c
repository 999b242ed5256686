// A busy machine only makes a job slower, so these tests judge nothing but the least time that it may take.
#include "shared/value/number.h"
#include "tests/support/tally.h"

static const char COPYING[] = "read: {collection: @db.source}, write: {collection: @db.target}";

static const char *job_with(Fixture *fixture, const char *keys, const char *throttle) {
    return fixture_file(fixture, "job.yaml", "{job: paced, steps: [{name: copy, %s, throttle: {%s}}]}", keys,
                        throttle);
}

static double seconds_in(Process *reader, const char *event, const char *field) {
    g_autoptr(GPtrArray) events = events_named(reader, event);
    assert_true(events->len > 0);
    Value seconds = value_field(value_of_bson(events->pdata[events->len - 1]), field);
    assert_int_equal(seconds.type, BSON_TYPE_DOUBLE);
    return number_double(seconds);
}

// A turn has half a second's items at most, and one more.
static void assert_paced(Process *reader, int items, int rate) {
    assert_exits(reader, 0);
    assert_event(reader, "step.finished", "{'read': %d, 'rollbacks': 0, 'redelivered': 0}", items);
    assert_event(reader, "throttle.set", "{'rate': %d.0, 'max_lag': 10.0}", rate);
    assert_true(seconds_in(reader, "step.finished", "seconds") >= (double)(items - 1) / rate);
    assert_true(event_integer(reader, "step.finished", "commits") * (rate / 2 + 1) >= items);
}

static void the_rate_holds_across_workers_with_every_handler(Fixture *fixture) {
    documents_generate(fixture->db, "source", 300, "'n': 1");
    start_own_broker(fixture);
    start_worker(fixture, "CHUNKLINE_THREADS=2");
    start_worker(fixture, "CHUNKLINE_THREADS=3");
    // A worker that takes a unit up must leave the last one's session alone.
    fail_point_set(fixture, "'alwaysOn'",
                   "'appName': 'chunkline-worker', 'failCommands': ['killSessions'], 'errorCode': 8");
    for (const char *const *handler = WORDS("chunks", "remote", "local"); *handler; handler++) {
        const char *keys = fixture_text(
            fixture, "%s, partition: {field: _id, by: key, count: 2, handler: %s}", COPYING, *handler);
        assert_paced(start_chunkline(fixture, "run", job_with(fixture, keys, "rate: 400"), "--again"), 300,
                     400);
        assert_same_documents(fixture->db, "target", fixture->db, "source");
        db_do(fixture->db, "{'drop': 'target'}");
    }
}

static void a_low_rate_commits_a_few_items_at_a_time(Fixture *fixture) {
    documents_generate(fixture->db, "source", 7, "'n': 1");
    const char *job = job_with(fixture,
                               "read: {collection: @db.source}, process: [$set: {n: {$add: [$n, 1]}}], "
                               "write: {collection: @db.source, mode: update}",
                               "rate: 5");
    assert_paced(start_chunkline(fixture, "run", job), 7, 5);
    assert_int_equal(db_count(fixture->db, "source", "{'n': 2}"), 7);
}

static void files_are_written_and_read_at_the_rate(Fixture *fixture) {
    documents_generate(fixture->db, "source", 60, "'n': 1");
    for (const char *const *keys = WORDS("read: {collection: @db.source}, write: {file: items.jsonl}",
                                         "read: {file: items.jsonl}, write: {collection: @db.target}");
         *keys; keys++) {
        assert_paced(start_chunkline(fixture, "run", job_with(fixture, *keys, "rate: 100"), "--again"), 60,
                     100);
    }
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void items_are_folded_and_groups_written_at_the_rate(Fixture *fixture) {
    documents_generate(fixture->db, "source", 60, "'kind': {'$mod': ['$_id', 30]}");
    const char *keys =
        fixture_text(fixture, "%s, process: [$group: {_id: $kind, ids: {$push: $_id}}]", COPYING);
    Process *run = start_chunkline(fixture, "run", job_with(fixture, keys, "rate: 100"));
    assert_paced(run, 60, 100);
    assert_true(seconds_in(run, "step.finished", "seconds") >= 0.88);
    assert_int_equal(
        db_count(fixture->db, "target", "{'$expr': {'$eq': ['$ids', ['$_id', {'$add': ['$_id', 30]}]]}}"),
        30);
}

#define THROTTLE(fixture, ...)                                                                               \
    process_output(exited(start_chunkline(fixture, "throttle", "paced" __VA_OPT__(, ) __VA_ARGS__), 0))

static void an_order_takes_effect_at_once_and_outlasts_a_restart(Fixture *fixture) {
    documents_generate(fixture->db, "source", 50, "'n': 1");
    db_do(fixture->db, "{'create': 'target'}");
    Process *first = start_chunkline(fixture, "run", job_with(fixture, COPYING, "rate: 0.001"));
    WAIT_UNTIL(db_count(fixture->db, "target", "{}") == 1);
    WAIT_UNTIL(strstr(process_log(first), "held by the throttle"));
    assert_contains(THROTTLE(fixture), "The step `copy` has rate=0.001 max_lag=10.");
    assert_contains(THROTTLE(fixture, "rate=0.002", "max_lag=off"), "`copy` has rate=0.002 max_lag=off.");
    event_await_count(first, "throttle.set", 2);
    assert_event(first, "throttle.set", "{'rate': 0.002, 'max_lag': 'off'}");
    assert_exits(start_chunkline(fixture, "stop", "paced"), 0);
    assert_exits(first, 3);
    assert_true(seconds_in(first, "step.finished", "seconds_held") > 0);

    Process *second = start_chunkline(fixture, "run", job_with(fixture, COPYING, "rate: off, max_lag: 30"));
    event_await(second, "throttle.set");
    assert_event(second, "throttle.set", "{'rate': 0.002, 'max_lag': 'off'}");
    assert_contains(THROTTLE(fixture, "max_lag=default"), "`copy` has rate=0.002 max_lag=30.");
    assert_in_range(db_count(fixture->db, "target", "{}"), 1, 6);
    THROTTLE(fixture, "rate=off");
    assert_completed(second, 50, 0);
    assert_exits(start_chunkline(fixture, "throttle", "paced", "rate=5"), 4);
}

static void a_new_rate_reaches_a_range_that_is_out(Fixture *fixture) {
    documents_generate(fixture->db, "source", 5000, "'n': 1");
    db_do(fixture->db, "{'create': 'target'}");
    fail_point_set(fixture, "'alwaysOn'",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'namespace': '@db.target', "
                   "'blockConnection': true, 'blockTimeMS': 50");
    const char *keys =
        fixture_text(fixture, "%s, chunk_size: 1, partition: {field: _id, by: key, count: 1}", COPYING);
    Process *run = start_chunkline(fixture, "run", job_with(fixture, keys, ""));
    WAIT_UNTIL(db_count(fixture->db, "target", "{}") > 0);
    THROTTLE(fixture, "rate=0.001");
    WAIT_UNTIL(strstr(process_log(run), "held by the throttle"));
    assert_int_equal(process_stop(run, SIGTERM), 3);
    assert_int_equal(event_integer(run, "step.finished", "written"), db_count(fixture->db, "target", "{}"));
}

static void a_bad_setting_is_refused(Fixture *fixture) {
    static const char *const CASES[][3] = {
        {"rate=0", "`rate` cannot be 0"}, {"max_lag=5s", "a plain number of seconds"},
        {"rate=", "`rate` cannot be"},    {"rte=default", "unknown limit `rte`"},
        {"500", "write rate=N"},          {"rate=1", "given twice", "rate=2"}};
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        assert_usage_error(start_chunkline(fixture, "throttle", "paced", CASES[index][0], CASES[index][2]),
                           CASES[index][1]);
    }
}

static void the_time_is_booked_where_it_is_spent(Fixture *fixture) {
    documents_generate(fixture->db, "source", 2, "'n': 1");
    db_insert(fixture->db, "other", "{'_id': 1}");
    static const char *const CASES[][4] = {{"find", "source", "chunks", "seconds_reading"},
                                           {"find", "source", "remote", "seconds_reading"},
                                           {"find", "other", "local", "seconds_processing"},
                                           {"insert", "target", "remote", "seconds_writing"}};
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        const char *const *row = CASES[index];
        fail_point_set(
            fixture, "'alwaysOn'",
            "'failCommands': ['%s'], 'namespace': '@db.%s', 'blockConnection': true, 'blockTimeMS': 250",
            row[0], row[1]);
        Process *run = run_job_again(
            fixture,
            COPY_JOB(
                fixture, .process = "$lookup: {from: other, localField: n, foreignField: _id, as: found}",
                .partition = fixture_text(fixture, "field: _id, by: key, count: 1, handler: %s", row[2])),
            0);
        assert_true(seconds_in(run, "step.finished", row[3]) >= 0.24);
        assert_true(seconds_in(run, "step.finished", "seconds_held") == 0);
        assert_contains(event_text(run, "step.finished", "message"), "; mostly ");
        db_do(fixture->db, "{'drop': 'target'}");
    }
}

static void work_that_no_worker_takes_is_waiting(Fixture *fixture) {
    documents_generate(fixture->db, "source", 2, "'n': 1");
    start_own_broker(fixture);
    Process *reader = start_reader(fixture, COPY_JOB(fixture));
    WAIT_UNTIL(strstr(process_log(reader), "waiting for workers"));
    assert_true(seconds_in(reader, "step.progress", "seconds_waiting") > 0);
    assert_event(reader, "step.progress",
                 "{'seconds_processing': 0.0, 'seconds_writing': 0.0, 'seconds_held': 0.0}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_rate_holds_across_workers_with_every_handler),
        END_TO_END(a_low_rate_commits_a_few_items_at_a_time),
        END_TO_END(files_are_written_and_read_at_the_rate),
        END_TO_END(items_are_folded_and_groups_written_at_the_rate),
        END_TO_END(an_order_takes_effect_at_once_and_outlasts_a_restart),
        END_TO_END(a_new_rate_reaches_a_range_that_is_out),
        END_TO_END(a_bad_setting_is_refused),
        END_TO_END(the_time_is_booked_where_it_is_spent),
        END_TO_END(work_that_no_worker_takes_is_waiting),
    };
    return RUN_END_TO_END(tests);
}
