// Listeners and Lua tasklets in whole jobs. The scripts tell what they hear with `print`.
#include "tests/support/copying.h"
#include "tests/support/tally.h"

static const char *const AUDIT =
    "local function tell(name, detail)\n"
    "  _G[name] = function(subject) print(detail and name .. ':' .. detail(subject) or name) end\n"
    "end\n"
    "for _, name in ipairs{'before_job', 'before_step', 'begin', 'before_chunk', 'before_completion', "
    "'rollback'} do tell(name) end\n"
    "tell('on_skip', function(skip) return skip.phase .. ',' .. skip.item._id end)\n"
    "tell('on_retry', function(retry) return retry.attempt end)\n"
    "tell('after_chunk', function(counts) return counts.written end)\n"
    "tell('analyze', function(counts) return counts.written end)\n"
    "tell('after_completion', tostring)\n"
    "tell('after_step', function(outcome) return outcome.status .. ',' .. outcome.written end)\n"
    "tell('after_job', function(outcome) return outcome.status end)\n";

// What the scripts have printed, with spaces between the lines.
static const char *printed(Fixture *fixture, Process *process) {
    g_autoptr(GPtrArray) events = events_named(process, "script.printed");
    g_autoptr(GString) text = g_string_new(nullptr);
    for (guint index = 0; index < events->len; index++) {
        const char *message = value_text(value_field(value_of_bson(events->pdata[index]), "message"));
        g_string_append_printf(text, "%s%s", index ? " " : "", message + strcspn(message, " ") + 1);
    }
    return fixture_text(fixture, "%s", text->str);
}

// Its second item is rejected.
static const char *audited_job(Fixture *fixture, int skip_limit) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 0}, {'_id': 3, 'n': 1}");
    fixture_file(fixture, "audit.lua", "%s", AUDIT);
    return fixture_file(fixture, "job.yaml",
                        "job: audited\nlisteners: [audit.lua]\nsteps:\n"
                        "- name: copy\n  read: {collection: @db.source}\n  skip_limit: %d\n"
                        "  process: [{$set: {n: {$divide: [1, $n]}}}]\n  write: {collection: @db.target}\n",
                        skip_limit);
}

static void listeners_hear_of_a_success_in_order(Fixture *fixture) {
    Process *reader = run_job(fixture, audited_job(fixture, 1), 0);
    assert_string_equal(
        printed(fixture, reader),
        "before_job before_step begin before_chunk on_skip:process,2 after_chunk:2 analyze:2 "
        "before_completion after_completion:COMMIT after_step:COMPLETED,2 after_job:COMPLETED");
}

static void listeners_hear_of_a_failure_in_order(Fixture *fixture) {
    Process *reader = run_job(fixture, audited_job(fixture, 0), 1);
    assert_string_equal(printed(fixture, reader),
                        "before_job before_step begin before_chunk rollback after_completion:ROLLBACK "
                        "after_step:FAILED,0 after_job:FAILED");
}

#define SUMMING                                                                                              \
    "local sum = 0\n"                                                                                        \
    "function process(doc) sum = sum + doc._id return doc end\n"                                             \
    "function collect() return sum end\n"                                                                    \
    "function analyze(sum, ctx) ctx.step.sum = (ctx.step.sum or 0) + sum end\n"                              \
    "function after_step(outcome, ctx) print(ctx.step.sum) end\n"

static void a_retry_is_heard_of_and_collected_once(Fixture *fixture) {
    documents_generate(fixture->db, "source", 10, "'n': 1");
    fixture_file(fixture, "sum.lua", SUMMING "function on_retry(retry) print('retry', retry.attempt) end");
    fail_point_set(fixture, "{'times': 2}",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'namespace': '%s.target', "
                   "'errorCode': 89",
                   fixture->db_name);
    Process *reader =
        run_job(fixture, COPY_JOB(fixture, .process = "{lua_file: sum.lua}", .chunk_size = 10), 0);
    assert_string_equal(printed(fixture, reader), "retry 1 retry 2 45");
}

static void an_item_that_cannot_be_written_is_not_collected(Fixture *fixture) {
    documents_generate(fixture->db, "source", 10, "'n': 1");
    db_insert(fixture->db, "target", "{'_id': 4}");
    fixture_file(fixture, "sum.lua", SUMMING "function on_skip(skip) print(skip.phase, skip.item._id) end");
    Process *reader = run_job(
        fixture, COPY_JOB(fixture, .process = "{lua_file: sum.lua}", .chunk_size = 10, .skip_limit = 1), 0);
    assert_string_equal(printed(fixture, reader), "write 4 41");
}

static void every_handler_gives_analyze_the_same_total(Fixture *fixture) {
    static const char *const HANDLERS[] = {"remote", "local", "chunks"};
    documents_generate(fixture->db, "source", 100, "'n': 1");
    fixture_file(fixture, "sum.lua", SUMMING);
    g_autoptr(GString) job = g_string_new("job: sums\nsteps:\n");
    for (size_t row = 0; row < G_N_ELEMENTS(HANDLERS); row++) {
        g_string_append_printf(
            job,
            "- {name: %s, read: {collection: @db.source}, chunk_size: 10, partition: {field: _id, by: key, "
            "count: 3, handler: %s}, process: [{lua_file: sum.lua}], write: {collection: @db.%s}}\n",
            HANDLERS[row], HANDLERS[row], HANDLERS[row]);
    }
    g_string_append(job, "- {name: plain, read: {collection: @db.source}, chunk_size: 10, process: "
                         "[{lua_file: sum.lua}], write: {collection: @db.plain}}\n"
                         "- {name: grouped, read: {collection: @db.source}, chunk_size: 10, process: "
                         "[{lua_file: sum.lua}, {$group: {_id: $n}}], write: {collection: @db.grouped}}\n");
    Process *reader = run_job(fixture, fixture_file(fixture, "job.yaml", "%s", job->str), 0);
    assert_string_equal(printed(fixture, reader), "4950 4950 4950 4950 4950");
}

static void a_script_lists_the_partitions_and_steers_the_flow(Fixture *fixture) {
    documents_generate(fixture->db, "source", 10, "'rest': {'$mod': ['$_id', 3]}");
    fixture_file(fixture, "rests.lua",
                 "function before_step(ctx) ctx.step.mark = 'seen' end\n"
                 "function partition() return {{rest = 0}, {rest = 2}} end\n"
                 "function process(doc, ctx) doc[ctx.step.mark] = ctx.partition.rest return doc end\n"
                 "function analyze(counts, ctx) ctx.job['rest' .. ctx.partition.rest] = counts.written end\n"
                 "function after_step(outcome, ctx) ctx.exit_status = 'WROTE ' .. outcome.written end\n");
    const char *job = fixture_file(
        fixture, "job.yaml",
        "job: rests\nsteps:\n"
        "- name: copy\n  read: {collection: @db.source, filter: {rest: \"${partition.rest}\"}}\n"
        "  partition: {by: custom}\n  process: [{lua_file: rests.lua}]\n  write: {collection: @db.target}\n"
        "  next: {WROTE 7: report, \"*\": fail}\n"
        "- name: report\n  task: {lua: 'function execute(ctx) print(ctx.job.rest0, ctx.job.rest2, \"${x}\") "
        "end'}\n");
    assert_string_equal(printed(fixture, run_job(fixture, job, 0)), "4 3 ${x}");
    assert_int_equal(db_count(fixture->db, "target", "{'$expr': {'$eq': ['$seen', '$rest']}}"), 7);
}

static const char *tasklet_job(Fixture *fixture, int retry_limit, const char *source) {
    return fixture_file(fixture, "job.yaml",
                        "job: tasklet\nparams: {last: {type: int, default: 0, identifying: false}}\nsteps:\n"
                        "- name: task\n  retry_limit: %d\n  task:\n    lua: |\n      %s\n",
                        retry_limit, source);
}

static void a_failed_call_leaves_only_its_attributes(Fixture *fixture) {
    const char *job = tasklet_job(fixture, 2,
                                  "function before_step() greeting = 'hello' end "
                                  "function execute(ctx) "
                                  "  ctx.attributes.tries = (ctx.attributes.tries or 0) + 1 "
                                  "  ctx.step.calls = (ctx.step.calls or 0) + 1 "
                                  "  ctx.counts.written = ctx.counts.written + 5 "
                                  "  if ctx.attributes.tries < 3 then error('not yet') end "
                                  "  print(greeting, ctx.step.calls) "
                                  "  if ctx.step.calls < 2 then return 'continue' end "
                                  "  ctx.exit_status = 'DONE' "
                                  "end");
    Process *reader = run_job(fixture, job, 0);
    assert_string_equal(printed(fixture, reader), "hello 1 hello 2");
    assert_event(reader, "step.finished",
                 "{'exit_status': 'DONE', 'written': 10, 'commits': 2, 'rollbacks': 4}");
}

static void a_tasklet_fails_on_a_wrong_result_or_count(Fixture *fixture) {
    const char *job = tasklet_job(
        fixture, 4,
        "function execute(ctx) "
        "  local try = (ctx.attributes.try or 0) + 1 ctx.attributes = {try = try} "
        "  if try == 1 then ctx.counts.written = -1 elseif try == 2 then ctx.counts.read = 0.5 "
        "  elseif try == 3 then ctx.counts.writen = 1 elseif try == 4 then ctx.counts.commits = 9 "
        "  else return 'CONTINUABLE' end "
        "end");
    Process *reader = assert_fails(run_job(fixture, job, 1), "not \"CONTINUABLE\"");
    assert_event(reader, "step.finished", "{'written': 0, 'commits': 0, 'rollbacks': 5}");
}

static void a_tasklet_goes_on_after_a_kill_and_a_stop(Fixture *fixture) {
    const char *job =
        tasklet_job(fixture, 0,
                    "function execute(ctx) "
                    "  ctx.step.calls = (ctx.step.calls or 0) + 1 ctx.job.calls = (ctx.job.calls or 0) + 1 "
                    "  ctx.counts.read = ctx.counts.read + 1 "
                    "  print(ctx.step.calls) "
                    "  assert(ctx.counts.read == ctx.step.calls and ctx.job.calls == ctx.step.calls) "
                    "  if ctx.params.last == 0 then return 'continue' end "
                    "end");
    Process *killed = start_reader(fixture, job, SHORT_LEASE);
    event_await_count(killed, "script.printed", 4);
    process_stop(killed, SIGKILL);
    Process *stopped = start_reader(fixture, job, SHORT_LEASE);
    event_await(stopped, "script.printed");
    assert_int_equal(process_stop(stopped, SIGTERM), 3);
    int64_t calls = event_integer(stopped, "step.finished", "commits");
    assert_true(calls >= 3 + event_count(stopped, "script.printed"));
    Process *last = exited(start_reader(fixture, job, "CHUNKLINE_PARAM_LAST=1"), 0);
    assert_int_equal(event_count(last, "script.printed"), 1);
    assert_int_equal(event_integer(last, "step.finished", "read"), calls + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(listeners_hear_of_a_success_in_order),
        END_TO_END(listeners_hear_of_a_failure_in_order),
        END_TO_END(a_retry_is_heard_of_and_collected_once),
        END_TO_END(an_item_that_cannot_be_written_is_not_collected),
        END_TO_END(every_handler_gives_analyze_the_same_total),
        END_TO_END(a_script_lists_the_partitions_and_steers_the_flow),
        END_TO_END(a_failed_call_leaves_only_its_attributes),
        END_TO_END(a_tasklet_fails_on_a_wrong_result_or_count),
        END_TO_END(a_tasklet_goes_on_after_a_kill_and_a_stop),
    };
    return RUN_END_TO_END(tests);
}
