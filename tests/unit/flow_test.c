// The flow of a job file: its routes, its diagram, and the placeholders that are bound late.
#include "reader_node/command/graph.h"
#include "reader_node/job/routes.h"
#include "tests/support/job_text.h"

#define TASK(name, more) "- {name: " name ", task: {exec: [true]}" more "}\n"
#define SCRIPT "- {name: script, task: {lua: 'function execute() end'}}\n"
#define COPY "read: {collection: a.b}, write: {collection: a.c}"

// The first step is on line 3.
static Job *job_of(const char *steps) {
    g_autofree char *text = g_strconcat("job: j\nsteps:\n", steps, nullptr);
    return job_from_text(text, (Given){});
}

static void assert_refused(const char *steps, const char *part) {
    g_autofree char *text = g_strconcat("job: j\nsteps:\n", steps, nullptr);
    assert_job_refused(text, (Given){}, part);
}

static const char *target_for(const Job *job, const char *exit_status, bool failed) {
    const Route *route = route_for(job_step(job, 0), exit_status, failed);
    return route ? route->target->text->str : "none";
}

// The last step of the job, settled with the values; nullptr if they are refused.
static bson_t *settled(const char *steps, const char *values, Error *error) {
    g_autoptr(Job) job = job_of(steps);
    g_autoptr(bson_t) document = json("%s", values);
    size_t last = job_step_count(job) - 1;
    return job_settle_step(job, last, value_of_bson(document), error) ? job_bind_document(job, last, error)
                                                                      : nullptr;
}

static void assert_settles(const char *steps, const char *values, const char *path, const char *expected) {
    Error error = {};
    g_autoptr(bson_t) step = settled(steps, values, &error);
    assert_string_equal(error.message, "");
    assert_value_at(step, path, expected);
}

static void assert_values_refused(const char *steps, const char *values, const char *part) {
    Error error = {};
    g_autoptr(bson_t) step = settled(steps, values, &error);
    assert_contains(error.message, part);
    assert_true(step == nullptr);
}

static void the_most_specific_pattern_wins(void **) {
    g_autoptr(Job) job =
        job_of(TASK("a", ", next: {'*': end, 'COMP*': stop, 'COMPLETE?': b, 'COMPLETE*': fail, COMPLETED: c}")
                   TASK("b", "") TASK("c", ""));
    assert_string_equal(target_for(job, "COMPLETED", false), "c");
    assert_string_equal(target_for(job, "COMPLETEÉ", false), "b");
    assert_string_equal(target_for(job, "COMPLETED_WITH_SKIPS", false), "fail");
    assert_string_equal(target_for(job, "COMPACT", false), "stop");
    assert_string_equal(target_for(job, "FAILED", true), "end");
}

static void a_plain_next_is_not_taken_after_a_failure(void **) {
    g_autoptr(Job) job = job_of(TASK("a", ", next: end"));
    assert_string_equal(target_for(job, "ANY", false), "end");
    assert_string_equal(target_for(job, "COMPLETED", true), "none");
}

static void bad_routes_are_refused_with_their_line(void **) {
    assert_refused(TASK("a", ", next: sumary") TASK("summary", ""),
                   "job.yaml:3:41: unknown target `sumary`; did you mean `summary`?");
    assert_refused(TASK("a", ", next: end") TASK("b", ""), "job.yaml:4:4: the step `b` is unreachable");
    assert_refused(TASK("a", ", next: {FAILED: stop, '*': end}") TASK("b", ""), "`b` is unreachable");
    assert_refused(TASK("a", "") TASK("b", ", next: {FAILED: a}"), "job.yaml:4:35: `b` leads back to `a`");
    assert_refused(TASK("a", ", next: a"), "`a` leads back to `a`");
    assert_refused(TASK("a", ", next: [b]") TASK("b", ""), "`next` takes a step's name");
    assert_refused(TASK("a", ", next: {}"), "`next` takes a step's name");
    assert_refused(TASK("a", ", next: {Failed: end}"), "no exit status is `Failed`; write `FAILED`");
    assert_refused(TASK("a", ", next: '${params.x}'"), "never part of `next`");
}

static void a_step_may_be_named_like_an_ending_until_a_next_says_it(void **) {
    g_autoptr(Job) job = job_of(TASK("start", "") TASK("stop", ""));
    assert_int_equal(job_step_count(job), 2);
    assert_refused(TASK("a", ", next: stop") TASK("stop", ""),
                   "job.yaml:4:4: `stop` has a meaning of its own");
}

static void a_route_may_lead_up_if_it_makes_no_cycle(void **) {
    g_autoptr(Job) job = job_of(TASK("a", ", next: c") TASK("b", ", next: end") TASK("c", ", next: b"));
    g_autofree bool *earlier = routes_earlier_steps(job_outline(job), 1);
    assert_memory_equal(earlier, ((bool[]){true, false, true}), 3);
}

static void bad_branches_are_refused(void **) {
    assert_refused("- {name: p, parallel: [[{name: a, pause: x, next: b}]]}\n" TASK("b", ""),
                   "cannot enter or leave a branch");
    assert_refused("- {name: p, parallel: [[{name: p, pause: x}]]}\n", "an earlier step is named `p` too");
    assert_refused("- {name: p, parallel: [{name: a, pause: x}]}\n", "start a branch with `- - name: NAME`");
    assert_refused("- {name: p, parallel: []}\n", "`parallel` must list branches");
    g_autoptr(GString) wide = g_string_new("- {name: p, parallel: [[{name: q, parallel: [");
    for (size_t number = 0; number < MAX_BRANCHES; number++) {
        g_string_append_printf(wide, "[{name: s%zu, pause: x}],", number);
    }
    g_string_append(wide, "]}], [{name: more, pause: x}]]}\n");
    assert_refused(wide->str, "at most 64 branches run at once");
}

static void each_kind_of_step_has_its_own_keys(void **) {
    assert_refused(TASK("a", ", pause: x"), "a step has either `task` or `pause`");
    assert_refused(TASK("a", ", skip_limit: 1"), "unknown key of a `task` step `skip_limit`");
    assert_refused("- {name: a, pause: x, retry_limit: 1}\n", "unknown key of a `pause` step");
    assert_refused("- {pause: x}\n", "`name` is missing");
    assert_refused(TASK("a", ", start_limit: 0"), "`start_limit` cannot be 0");
    assert_refused(TASK("a", ", run_on_restart: yes"), "write true or false");
    assert_refused(TASK("a", ", listeners: a.lua"), "`listeners` takes a list");
    assert_refused(TASK("a", ", listeners: [absent.lua]"), "absent.lua");
}

static void the_diagram_keeps_names_as_text(void **) {
    g_autoptr(Job) job = job_of("- {name: end, parallel: [[{name: 'x\"]<b>`#', pause: x, next: fail}], "
                                "[{name: sign-off, pause: x}]], next: {FAILED: copy, '*': stop}}\n"
                                "- {name: copy, " COPY "}\n");
    g_autofree char *graph = graph_draw(job);
    assert_string_equal(graph, "flowchart TD\n"
                               "  subgraph s0[\"end\"]\n"
                               "    s1{{\"x#34;#93;#60;b#62;#96;#35;\"}}\n"
                               "    s2{{\"sign-off\"}}\n"
                               "  end\n"
                               "  s3[\"copy\"]\n"
                               "  s0 -->|\"FAILED\"| s3\n"
                               "  s0 -->|\"#42;\"| stopped([stop])\n"
                               "  s0 -.->|\"next run\"| s3\n"
                               "  s1 --> s1_failed([fail])\n"
                               "  s3 --> ended([end])\n");
}

static void a_late_placeholder_that_nothing_can_bind_is_refused(void **) {
    assert_refused(
        TASK("a", "") "- {name: b, pause: '${steps.a.writen}'}\n",
        "job.yaml:4:21: nothing can bind `${steps.a.writen}`: unknown count `writen`; did you mean");
    assert_refused(TASK("load", "") "- {name: b, pause: '${steps.lod.read}'}\n", "did you mean `load`?");
    assert_refused("- {name: b, pause: '${steps.a.read}'}\n" TASK("a", ""), "`a` cannot have ended before");
    assert_refused("- {name: b, pause: '${steps.b.read}'}\n", "`b` cannot have ended before");
    assert_refused("- {name: p, parallel: [[{name: a, pause: x}], [{name: b, pause: '${steps.a.read}'}]]}\n",
                   "`a` cannot have ended before");
    assert_refused("- {name: b, pause: '${job.x}'}\n" SCRIPT, "no script runs before it");
    assert_refused(SCRIPT "- {name: b, pause: '${step.x}'}\n", "set `ctx.step.x` in a listener");
    assert_refused(SCRIPT TASK("b", ", start_limit: '${job.x}'"), "must be known before the job starts");
}

static void late_values_of_several_types_fit_one_step(void **) {
    static const char STEPS[] =
        SCRIPT "- {name: b, read: {collection: '${job.source}'}, chunk_size: '${job.size}',\n"
               "   partition: {field: at, by: day, to: '${job.days.to}', from: '${job.days.from}'},\n"
               "   process: [{$match: {k: {$in: '${job.kinds}'}, o: {$oid: '${job.id}'}}}],\n"
               "   write: {collection: '${job.target}'}}\n";
    assert_settles(STEPS,
                   "{'job': {'source': 'a.b', 'target': 'a.c', 'size': 7, 'days.from': '2024-03-01', "
                   "'days.to': '2024-04-01', 'kinds': [1, 2], 'id': '65e1a0c0f1d2c3b4a5968778'}}",
                   "chunk_size", "7");
}

static void a_mistake_beside_a_late_placeholder_is_the_one_reported(void **) {
    assert_refused(SCRIPT "- {name: b, " COPY ", chunk_size: '${job.size}',\n   skip_limit: -1}\n",
                   "job.yaml:5:16: `skip_limit` cannot be -1");
}

static void a_steps_name_may_hold_dots(void **) {
    assert_settles(TASK("v1.2", "") "- {name: b, pause: 'got ${steps.v1.2.read}'}\n",
                   "{'steps': {'v1.2.read': 5}}", "pause", "'got 5'");
}

static void a_late_value_is_always_data(void **) {
    static const char FILTER[] = SCRIPT "- {name: b, read: {collection: a.b, filter: {$or: '${job.x}'}}, "
                                        "write: {collection: a.c}}\n";
    assert_values_refused(FILTER, "{'job': {'x': [{'a': {'$gt': 1}}]}}", "`${job.x}` holds `$gt`");
    assert_values_refused(FILTER, "{'job': {'x': {'$regularExpression': {'pattern': '.', 'options': ''}}}}",
                          "holds `regex`");
    assert_values_refused(SCRIPT "- {name: b, " COPY ", chunk_size: '${job.x}'}\n", "{'job': {'x': 'many'}}",
                          "job.yaml:4:77: `chunk_size` cannot be");
    assert_refused(SCRIPT "- {name: b, task: {exec: ['${job.x}']}}\n", "never the choice of a program");
}

static void a_commands_pipelines_take_values_as_literals(void **) {
    static const char VALUES[] = "{'job': {'x': '$amount'}}";
    assert_settles(
        SCRIPT "- {name: b, task: {database: d, command: {aggregate: c, cursor: {}, pipeline: "
               "[{$match: {a: '${job.x}'}}, {$set: {a: '${job.x}'}}, {$out: '${job.x}'}]}}}\n",
        VALUES, "task.command.pipeline",
        "[{'$match': {'a': '$amount'}}, {'$set': {'a': {'$literal': '$amount'}}}, {'$out': '$amount'}]");
    assert_settles(SCRIPT "- {name: b, task: {database: d, command: {update: c, updates: [{q: {}, u: {$set: "
                          "{a: '${job.x}'}}}, {q: {}, u: [{$set: {a: '${job.x}'}}]}]}}}\n",
                   VALUES, "task.command.updates",
                   "[{'q': {}, 'u': {'$set': {'a': '$amount'}}}, "
                   "{'q': {}, 'u': [{'$set': {'a': {'$literal': '$amount'}}}]}]");
}

static void a_programs_arguments_are_text_as_typed(void **) {
    assert_settles(SCRIPT "- {name: b, task: {exec: [echo, 1.10, 007, '${job.x}']}}\n", "{'job': {'x': 5}}",
                   "task.exec", "['echo', '1.10', '007', '5']");
}

static void a_tasklets_script_is_shielded_from_placeholders(void **) {
    assert_settles("- {name: a, task: {lua: 'function execute() print([[${job.x}]]) end'}}\n", "{}",
                   "task.lua", "'function execute() print([[${job.x}]]) end'");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_specific_pattern_wins),
        cmocka_unit_test(a_plain_next_is_not_taken_after_a_failure),
        cmocka_unit_test(bad_routes_are_refused_with_their_line),
        cmocka_unit_test(a_step_may_be_named_like_an_ending_until_a_next_says_it),
        cmocka_unit_test(a_route_may_lead_up_if_it_makes_no_cycle),
        cmocka_unit_test(bad_branches_are_refused),
        cmocka_unit_test(each_kind_of_step_has_its_own_keys),
        cmocka_unit_test(the_diagram_keeps_names_as_text),
        cmocka_unit_test(a_late_placeholder_that_nothing_can_bind_is_refused),
        cmocka_unit_test(late_values_of_several_types_fit_one_step),
        cmocka_unit_test(a_mistake_beside_a_late_placeholder_is_the_one_reported),
        cmocka_unit_test(a_steps_name_may_hold_dots),
        cmocka_unit_test(a_late_value_is_always_data),
        cmocka_unit_test(a_commands_pipelines_take_values_as_literals),
        cmocka_unit_test(a_programs_arguments_are_text_as_typed),
        cmocka_unit_test(a_tasklets_script_is_shielded_from_placeholders),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
