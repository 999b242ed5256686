// `chunkline report` tells what became of an instance, in any state and at any size.
#include "tests/support/partitioned.h"
#include "tests/support/report_page.h"
#include "tests/support/snapshot.h"

static void assert_tells(Fixture *fixture, const char *instance, const char *const *parts) {
    ReportPage page = report_page(fixture, instance);
    for (; *parts; parts++) {
        assert_contains(page.text, *parts);
    }
}

static const char FLOW[] =
    "job: flow\n"
    "params: {limit: {type: int, default: 0, identifying: false}}\n"
    "steps:\n"
    "- name: both\n"
    "  parallel:\n"
    "  - [{name: copy, read: {collection: @db.source}, write: {collection: @db.copy}}]\n"
    "  - [{name: halve, read: {collection: @db.source}, process: [{$set: {h: {$divide: [$_id, 2]}}}],\n"
    "      skip_limit: '${params.limit}', write: {collection: @db.halves}}]\n"
    "  next: {FAILED: undo, '*': sign-off}\n"
    "- {name: undo, task: {exec: ['true']}, next: fail}\n"
    "- {name: sign-off, pause: Look first}\n"
    "- {name: last, task: {exec: ['true']}, next: {FAILED: fail}}\n";

static void the_flow_shows_each_outcome_and_the_routes_taken(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 'two'}");
    const char *job = fixture_file(fixture, "flow.yaml", "%s", FLOW);
    run_job(fixture, job, 1);
    assert_tells(fixture, "flow",
                 WORDS("flow FAILED", "copy COMPLETED", "read 2 written 2", "halve FAILED",
                       "FAILED → undo taken * → sign-off undo COMPLETED", "→ fail taken sign-off NOT RUN",
                       "last NOT RUN", "FAILED → fail otherwise → end Throughput",
                       "Rejects There are none."));
    exited(start_chunkline(fixture, "run", job, "limit=1"), 3);
    assert_tells(
        fixture, "flow",
        WORDS("flow PAUSED", "halve COMPLETED WITH SKIPS", "Look first It waits for chunkline approve",
              "FAILED → undo taken in execution 1 * → sign-off taken in execution 2", "Execution 1 FAILED",
              "Now with limit = 1.", "halve 1 item skipped.", "{_id: \"two\"}"));
    exited(start_chunkline(fixture, "approve", "flow"), 0);
    exited(start_chunkline(fixture, "run", job, "limit=1"), 0);
    assert_tells(fixture, "flow",
                 WORDS("flow COMPLETED", "Read 4 Written 3 Filtered 0 Skipped 1", "Approved by",
                       "otherwise → end taken in execution 3", "Completed sign-off, last."));
    assert_contains(report_page(fixture, "flow").html, "<li class=\"untaken\"> → fail");
    assert_usage_error(start_chunkline(fixture, "report", "other"), "no instance or job `other`");
}

static void a_killed_run_keeps_its_samples_and_its_partitions_times(Fixture *fixture) {
    source_generate(fixture, 0, 96,
                    fixture_text(fixture, "'at': %s", every_minutes(fixture, 60, "2024-03-01T00:00:00Z")));
    source_index(fixture, "'at': 1", "");
    const char *job = COPY_JOB(fixture, .partition = "field: at, by: day, grid: 1, handler: local",
                               .process = "{$set: {x: {$divide: [1, {$mod: [$n, 24]}]}}}", .skip_limit = 9);
    fail_point_set(fixture, "{'skip': 2}",
                   "'failCommands': ['insert'], 'namespace': '%s.target', 'errorCode': 112",
                   fixture->db_name);
    Process *reader = start_reader(fixture, job, "CHUNKLINE_LEASE_SECONDS=3");
    WAIT_UNTIL(db_count(fixture->repository, "steps", "{'samples.read': 48}") == 1);
    assert_tells(fixture, "copying",
                 WORDS("copying RUNNING", "2 of 4 partitions finished.", "2024-03-02: 24 read in",
                       "2024-03-04 to do", "2 items process"));
    process_stop(reader, SIGKILL);
    fail_point_clear(fixture);
    WAIT_UNTIL(strstr(report_page(fixture, "copying").text, "copying INTERRUPTED"));
    g_autoptr(bson_t) before =
        db_first(fixture->repository, "partitions", "{'$match': {'name': '2024-03-01'}}");
    exited(start_reader(fixture, job), 0);
    assert_tells(fixture, "copying",
                 WORDS("Execution 1 INTERRUPTED", "Did not complete copy. The reader died",
                       "Execution 2 COMPLETED", "4 of 4 partitions finished.",
                       "Items read and written a second",
                       "4 items process $divide: cannot divide by zero Partition 2024-03-01"));
    assert_int_equal(db_count(fixture->repository, "steps", "{'samples.read': {'$all': [0, 48]}}"), 1);
    assert_int_equal(
        db_count(fixture->repository, "partitions",
                 "{'started_at': {'$exists': true}, '$expr': {'$lte': ['$started_at', '$ended_at']}}"),
        4);
    g_autofree char *start = value_json(value_field(value_of_bson(before), "started_at"));
    assert_int_equal(
        db_count(fixture->repository, "partitions", "{'name': '2024-03-01', 'started_at': %s}", start), 1);
}

#define MARKUP "</title></style><script>x</script><a b=\"&amp;%s\">"

static void users_data_stays_text(Fixture *fixture) {
    g_autoptr(bson_t) item = BCON_NEW("_id", BCON_INT32(1), "<i>", BCON_UTF8(MARKUP "\xff"));
    db_insert_bson(fixture->db, "source", item);
    db_insert(fixture->db, "source", "{'_id': 2}");
    fixture_file(
        fixture, "hooks.lua",
        "local text = '%s'\n"
        "function partition(ctx) return {{name = 'a' .. text, id = 1}, {name = 'b' .. text, id = 2}} end\n"
        "function after_step(_, ctx) ctx.job.j = text; ctx.step.s = text; ctx.exit_status = '<u>' end\n",
        MARKUP);
    const char *job = fixture_file(
        fixture, "job.yaml",
        "job: '<job>'\nparams: {p: {type: string}}\nsteps:\n"
        "- {name: '<step>', read: {collection: @db.source, filter: {_id: '${partition.id}'}},\n"
        "   write: {collection: '@db.<target>'}, skip_limit: 4,\n"
        "   partition: {by: custom}, listeners: [hooks.lua], next: {'<u>': '<next>'},\n"
        "   process: [{lua: 'function process(doc, ctx) error(\"bad \" .. ctx.params.p, 0) end'}]}\n"
        "- {name: '<next>', pause: 'See ${params.p}'}\n");
    exited(start_chunkline(fixture, "run", job, fixture_text(fixture, "p=%s", MARKUP)), 3);
    ReportPage page = report_page(fixture, "<job>");
    g_autoptr(GString) text = g_string_new(page.text);
    g_string_replace(text, MARKUP, "@", 0);
    for (const char *const *part =
             WORDS("<job>: Chunkline report", "p = \"@\"", "{j: \"@\"}", "{s: \"@\"}", "<step> COMPLETED <u>",
                   ".<target>", "<u> → <next> taken", "See @", "a@: 1 read", "bad @", "<i>: \"@\\xff\"}");
         *part; part++) {
        assert_contains(text->str, *part);
    }
    exited(start_chunkline(fixture, "abandon", "<job>"), 0);
    assert_tells(fixture, "<job>", WORDS("<job> ABANDONED"));
}

static void what_0_1_0_has_stored_gives_a_page(Fixture *fixture) {
    snapshot_adopt_names(fixture);
    g_autoptr(GPtrArray) left = snapshot_read(fixture, "tests/stored/0.1.0/left.jsonl");
    snapshot_restore(fixture, left);
    g_autoptr(GPtrArray) before = snapshot_take(fixture);
    assert_tells(fixture, "bound",
                 WORDS("did not store its flow", "copy COMPLETED WITH SKIPS", "finished, untimed",
                       "Items read and written a second", "2 items write"));
    assert_tells(fixture, "chained", WORDS("first COMPLETED", "second INTERRUPTED"));
    for (const char *const *job = WORDS("remote", "merged", "scoped"); *job; job++) {
        assert_tells(fixture, *job, WORDS("Execution 1"));
    }
    g_autoptr(GPtrArray) after = snapshot_take(fixture);
    assert_same_lines(after, before);
}

// Adds copies of the collection's first document. `$copy` numbers them in the fields of a `$set`.
static void multiply(Fixture *fixture, const char *collection, int count, const char *fields) {
    db_do(fixture->repository,
          "{'aggregate': '%s', 'cursor': {}, 'pipeline': [{'$limit': 1}, {'$set': {'copy': {'$range': [10, "
          "%d]}}}, "
          "{'$unwind': '$copy'}, {'$set': {%s}}, {'$merge': {'into': '%s', 'whenMatched': 'fail'}}]}",
          collection, count + 10, fields, collection);
}

static void a_large_instance_gives_a_small_page(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'at': {'$date': '2024-03-01T00:00:00Z'}}, {'_id': 2, 'at': {'$date': "
              "'2024-03-02T00:00:00Z'}}");
    source_index(fixture, "'at': 1", "");
    run_job(fixture,
            COPY_JOB(fixture, .partition = "field: at, by: day",
                     .process = "{$set: {x: {$divide: [1, $at]}}}", .skip_limit = 2),
            0);
    multiply(fixture, "partitions", 9998, "'_id.number': '$copy'");
    multiply(fixture, "rejects", 9998,
             "'_id.number': '$copy', 'error': {'$concat': ['e', {'$toString': '$copy'}]}");
    multiply(fixture, "executions", 999, "'_id.term': '$copy'");
    multiply(fixture, "step_executions", 999, "'_id.term': '$copy'");
    ReportPage page = report_page(fixture, "copying");
    assert_in_range(strlen(page.html), 1, 64 << 10);
    assert_contains(page.text, "10,000 of 10,000 partitions finished. A row spans 200,");
    assert_contains(page.text, "Left out here: 970 executions.");
    assert_contains(page.text, "And 9,989 items for other reasons.");
}

static void rejects_that_are_out_of_reach_leave_the_rest_of_the_page(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR=%s", db_test_uri());
    db_insert(fixture->db, "source", "{'_id': 'one'}");
    run_job(fixture,
            COPY_JOB(fixture, .process = "{$set: {x: {$divide: [1, $_id]}}}", .write = "connection: far",
                     .skip_limit = 1),
            0);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR");
    assert_tells(
        fixture, "copying",
        WORDS("copying COMPLETED", "1 item skipped. Its rejects cannot be read", "CHUNKLINE_MONGO_URI_FAR"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_flow_shows_each_outcome_and_the_routes_taken),
        END_TO_END(a_killed_run_keeps_its_samples_and_its_partitions_times),
        END_TO_END(users_data_stays_text),
        END_TO_END(what_0_1_0_has_stored_gives_a_page),
        END_TO_END(a_large_instance_gives_a_small_page),
        END_TO_END(rejects_that_are_out_of_reach_leave_the_rest_of_the_page),
    };
    return RUN_END_TO_END(tests);
}
