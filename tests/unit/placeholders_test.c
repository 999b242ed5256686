#include "reader_node/job/binding.h"
#include "tests/support/job_text.h"

// What follows is a key of the step, on line 10.
#define STEP                                                                                                 \
    "job: j\n"                                                                                               \
    "params:\n"                                                                                              \
    "  text: {default: $amount}\n"                                                                           \
    "  n: {type: int, default: 1}\n"                                                                         \
    "  rate: {type: decimal, default: 1.10}\n"                                                               \
    "  day: {type: date, default: 2024-03-01}\n"                                                             \
    "  flag: {type: bool, default: true}\n"                                                                  \
    "steps:\n"                                                                                               \
    "- name: s\n  "
#define READ "read: {collection: a.b}\n  "
#define WRITE "write: {collection: a.c}\n  "

static char *job_with_filter(const char *filter) {
    return g_strdup_printf(STEP WRITE "read: {collection: a.b, filter: %s}\n", filter);
}

static void assert_filter(const char *filter, const char *path, const char *expected) {
    g_autofree char *text = job_with_filter(filter);
    g_autofree char *full_path = g_strconcat("read.filter.", path, nullptr);
    assert_step_has(text, (Given){}, full_path, expected);
}

static void assert_filter_refused(const char *filter, const char *part) {
    g_autofree char *text = job_with_filter(filter);
    assert_job_refused(text, (Given){}, part);
}

static void a_whole_placeholder_keeps_its_type(void **) {
    assert_filter(
        "{x: ['${params.text}', '${params.n}', '${ params.rate }', '${params.day}', '${params.flag}']}", "x",
        "['$amount', 1, {'$numberDecimal': '1.10'}, {'$date': '2024-03-01T00:00:00Z'}, true]");
}

static void within_text_it_is_spelt_out(void **) {
    assert_filter("{x: '${params.n} ${params.rate} ${params.day} ${params.flag} ${params.text}'}", "x",
                  "'1 1.10 2024-03-01 true $amount'");
    assert_filter("{x: {$date: '${params.day}T06:00'}}", "x", "{'$date': '2024-03-01T06:00:00Z'}");
    assert_filter("{x: {$numberLong: '${params.n}'}}", "x", "{'$numberLong': '1'}");
}

static void a_doubled_dollar_gives_a_literal_one(void **) {
    assert_filter("{x: '$${params.n} ${params.n} $$ {'}", "x", "'${params.n} 1 $$ {'");
    assert_filter("{'$${k}': 1}", "${k}", "1");
    assert_filter("{$expr: '$${a}'}", "$expr", "{'$literal': '${a}'}");
}

static void what_is_bound_is_not_searched_for_placeholders(void **) {
    g_autofree char *text = job_with_filter("{x: 'a${params.text}'}");
    assert_step_has(text, ASSIGNED("text=${params.n}"), "read.filter.x", "'a${params.n}'");
}

static void in_an_expression_it_is_a_literal(void **) {
    assert_step_has(
        STEP READ WRITE
        "process:\n"
        "  - $set: {a: '${params.text}', b: [$x, '${params.text}!'], c: {$literal: ['${params.n}']}}\n"
        "  - $project: {a: '${params.n}', b: {$numberLong: '${params.n}'}, c: 1}\n",
        (Given){}, "process",
        "[{'$set': {'a': {'$literal': '$amount'}, 'b': ['$x', {'$literal': '$amount!'}],"
        " 'c': {'$literal': [1]}}},"
        " {'$project': {'a': {'$literal': 1}, 'b': {'$literal': {'$numberLong': '1'}}, 'c': 1}}]");
    assert_filter("{$or: [{$expr: {$eq: [$a, '${params.text}']}}, {a: '${params.text}'}]}", "$or",
                  "[{'$expr': {'$eq': ['$a', {'$literal': '$amount'}]}}, {'a': '$amount'}]");
}

static void in_a_pattern_it_is_escaped(void **) {
    assert_filter("{x: {$regex: '^${params.text}.*'}}", "x.$regex", "'^\\\\$amount.*'");
    assert_filter("{x: {$regex: '${params.rate}'}}", "x.$regex", "'1\\\\.10'");
    assert_filter("{x: {$regularExpression: {pattern: '${params.rate}', options: i}}}", "x",
                  "{'$regularExpression': {'pattern': '1\\\\.10', 'options': 'i'}}");
    assert_filter("{$jsonSchema: {properties: {x: {pattern: '${params.rate}'}}}}",
                  "$jsonSchema.properties.x.pattern", "'1\\\\.10'");
    assert_filter("{$expr: {$regexMatch: {input: '${params.text}', regex: '${params.text}'}}}",
                  "$expr.$regexMatch",
                  "{'input': {'$literal': '$amount'}, 'regex': {'$literal': '\\\\$amount'}}");
}

static void it_is_never_code_a_key_a_path_or_a_stage(void **) {
    assert_filter_refused("{$where: 'this.a > ${params.n}'}", "job.yaml:11:");
    assert_filter_refused("{$where: 'this.a > ${params.n}'}", "never part of code");
    assert_filter_refused("{$expr: {$function: {body: {$code: '${params.text}'}}}}", "never part of code");
    assert_filter_refused("{$expr: {$accumulator: {init: '${params.text}'}}}", "never part of code");
    assert_filter_refused("{'${params.text}': 1}", "never a key");
    assert_filter_refused("{$expr: '$totals.${params.text}'}", "never part of a field path");
    assert_job_refused(STEP READ WRITE "process: [$unset: [a, '${params.text}']]", (Given){},
                       "never a field's name");
    assert_job_refused(STEP READ WRITE "process: ['${params.text}']", (Given){}, "never a step or a stage");
    assert_job_refused("job: j\nsteps: [name: '${params.x}']", (Given){}, "a name cannot hold a placeholder");
    assert_job_refused("job: ${params.x}\n", (Given){}, "a name cannot hold a placeholder");
}

static void one_that_nothing_binds_is_refused(void **) {
    assert_filter_refused("{x: '${params.dya}'}",
                          "unknown placeholder `${params.dya}`; did you mean `params.day`?");
    assert_filter_refused("{x: '${params}'}", "unknown placeholder `${params}`");
    assert_filter_refused("{x: '${params.n'}", "`${` is not closed");
    assert_filter_refused("{x: '${step.from}'}", "nothing can bind `${step.from}`");
}

static void settings_take_placeholders_too(void **) {
    g_autoptr(Job) job =
        job_from_text(STEP READ "write: {collection: 'a.day_${params.day}', connection: '${params.text}'}\n"
                                "  chunk_size: ${params.n}\n",
                      ASSIGNED("text=Cold-Store", "n=250"));
    g_autoptr(StepDefinition) step = job_bind_step(job, 0, &(Error){});
    g_autofree char *target = namespace_describe(&step->target);
    assert_string_equal(target, "a.day_2024-03-01 on cold_store");
    assert_int_equal(step->chunk_size, 250);
}

static void a_rebuild_with_one_in_its_filter_states_its_scope(void **) {
#define REBUILD                                                                                              \
    STEP "read: {collection: a.b, filter: {n: {$in: ['${params.n}']}}}\n  write: {collection: a.c, mode: "   \
         "rebuild"
    assert_job_refused(REBUILD "}", (Given){},
                       "job.yaml:11:28: a rebuild whose filter holds a placeholder must state its `scope`");
    assert_step_has(REBUILD ", scope: all}", (Given){}, "write.scope", "'all'");
    assert_step_has(STEP READ "write: {collection: 'a.c${params.n}', mode: rebuild}", (Given){},
                    "write.collection", "'a.c1'");
}

static void a_step_that_parameters_inflate_is_refused(void **) {
    g_autofree char *megabyte = g_strnfill(1 << 20, 'x');
    g_autofree char *assignment = g_strconcat("text=", megabyte, nullptr);
    g_autofree char *text = job_with_filter("{x: [&t '${params.text}', *t, *t, *t]}");
    assert_job_refused(text, ASSIGNED(assignment), "the step grows past 4 MiB");
}

static void binding_uses_the_zone_and_any_scope_that_it_is_given(void **) {
    g_autoptr(GTimeZone) seoul = g_time_zone_new_offset(9 * 60 * 60);
    g_autoptr(bson_t) scopes = json("{'steps': {'load': {'day': {'$date': '2024-02-29T15:00:00Z'}}}}");
    g_autoptr(YamlNode) text = node_new(NODE_SCALAR, (Position){"job.yaml", 1, 1});
    g_string_assign(text->text, "on ${steps.load.day}");
    g_auto(Bound) bound = {};
    assert_true(bind_node(text, &(Bindings){.scopes = value_of_bson(scopes), .zone = seoul}, CONTEXT_DATA,
                          &bound, &(Error){}));
    assert_string_equal(value_text(bound.value), "on 2024-03-01");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_placeholder_keeps_its_type),
        cmocka_unit_test(within_text_it_is_spelt_out),
        cmocka_unit_test(a_doubled_dollar_gives_a_literal_one),
        cmocka_unit_test(what_is_bound_is_not_searched_for_placeholders),
        cmocka_unit_test(in_an_expression_it_is_a_literal),
        cmocka_unit_test(in_a_pattern_it_is_escaped),
        cmocka_unit_test(it_is_never_code_a_key_a_path_or_a_stage),
        cmocka_unit_test(one_that_nothing_binds_is_refused),
        cmocka_unit_test(settings_take_placeholders_too),
        cmocka_unit_test(a_rebuild_with_one_in_its_filter_states_its_scope),
        cmocka_unit_test(a_step_that_parameters_inflate_is_refused),
        cmocka_unit_test(binding_uses_the_zone_and_any_scope_that_it_is_given),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
