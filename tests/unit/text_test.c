// `$match` and the string operators, in what the server cannot be the oracle for.
#include "shared/pipeline/pipeline.h"
#include "shared/pipeline/query/clause.h"
#include "tests/support/job_text.h"

static bool keep_result(void *context, Value result, Error *) {
    *(bson_t **)context = value_to_bson(result);
    return true;
}

// The result, or nullptr if the item is filtered or fails.
static bson_t *apply_to(Value stages, const bson_t *item, Error *error) {
    g_autoptr(Pipeline) pipeline = pipeline_new(stages, error);
    assert_string_equal(error->message, "");
    bson_t *result = nullptr;
    bool applied = pipeline_apply(pipeline, value_of_bson(item), keep_result, &result, error);
    assert_int_equal(applied, error->kind == ERROR_NONE);
    return result;
}

// The item is `{s: text}`.
static bson_t *apply(const char *stages, const char *text, Error *error) {
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stages);
    g_autoptr(bson_t) item = BCON_NEW("s", BCON_UTF8(text));
    return apply_to(value_field(value_of_bson(definition), "process"), item, error);
}

static void assert_gives(const char *stages, const char *text, const char *path, const char *expected) {
    g_autoptr(bson_t) result = apply(stages, text, &(Error){});
    assert_non_null(result);
    assert_value_at(result, path, expected);
}

static void assert_fails(const char *stages, const char *text, const char *message) {
    Error error = {};
    assert_null(apply(stages, text, &error));
    assert_int_equal(error.kind, ERROR_ITEM);
    assert_contains(error.message, message);
}

static void the_docs_list_exactly_the_query_operators_of_the_code(void **) {
    g_autofree char *page = nullptr;
    assert_true(g_file_get_contents("docs/operators/queries.md", &page, nullptr, nullptr));
    g_autoptr(GString) table = g_string_new("\n| operator | matches when |\n|---|---|\n");
    for (const QueryOperator *row = QUERY_OPERATORS; row->name; row++) {
        g_string_append_printf(table, "| `%s` | %s |\n", row->name, row->meaning);
    }
    assert_contains(page, g_string_append_c(table, '\n')->str);
}

// The stage's operand starts on line 9.
static char *job_with(const char *stage, const char *operand) {
    return g_strdup_printf("job: j\nparams: {text: {}}\nsteps:\n- name: s\n  read: {collection: a.b}\n"
                           "  write: {collection: a.c}\n  process:\n  - %s:\n      %s\n",
                           stage, operand);
}

static void assert_refused(const char *stage, const char *operand, const char *message) {
    g_autofree char *text = job_with(stage, operand);
    assert_job_refused(text, ASSIGNED("text=a"), message);
    assert_job_refused(text, ASSIGNED("text=a"), "job.yaml:9:");
}

static void bad_queries_and_patterns_are_refused_with_their_line(void **) {
    assert_refused("$match", "a: {$bitsAllSet: 1}", "`$bitsAllSet` is not a supported query operator");
    assert_refused("$match", "$text: {$search: a}", "put it in `read.filter`");
    assert_refused("$match", "a: {$elemMatch: {$near: 1}}", "`$near` is not a supported");
    assert_refused("$match", "a: {$all: [{$near: 1}]}", "`$all` takes either");
    assert_refused("$match", "a: {$exist: true}", "did you mean `$exists`?");
    assert_refused("$match", "$gt: 1", "`$gt` belongs under a field's name");
    assert_refused("$match", "a: {$or: [{b: 1}]}", "`$or` belongs in the place of a field");
    assert_refused("$match", "a: {$type: null}", "`\"null\"`, not null");
    assert_refused("$match", "a: {$options: i}", "needs a `$regex`");
    assert_refused("$match", "a: {$regex: 'a)'}", "invalid at byte");
    assert_refused("$match", "a: {$regex: \"a\\0\"}", "NUL");
    assert_refused("$set", "a: {$regexFind: {input: $a, regex: {$concat: ['(', a]}}}", "invalid at byte 2");
    assert_refused("$set", "a: {$regexFind: {input: $a, regex: '\\C'}}", "\\C");
    assert_refused("$set", "a: {$concat: [$a, 5]}", "not a constant int");
    assert_refused("$set", "a: {$regexMatch: {input: $a, regex: a, options: g}}", "not `g`");
    assert_refused("$set", "a: {$split: [$a, {$regularExpression: {pattern: '(', options: ''}}]}", "invalid");
}

static bool matches_with_parameter(const char *query, const char *parameter, const char *text) {
    g_autofree char *source = job_with("$match", query);
    g_autofree char *assignment = g_strconcat("text=", parameter, nullptr);
    g_autoptr(Job) job = job_from_text(source, ASSIGNED(assignment));
    g_autoptr(StepDefinition) step = job_bind_step(job, 0, &(Error){});
    g_autoptr(bson_t) item = BCON_NEW("s", BCON_UTF8(text), "amount", BCON_UTF8(text));
    Error error = {};
    g_autoptr(bson_t) result = apply_to(value_field(value_of_bson(step->document), "process"), item, &error);
    assert_string_equal(error.message, "");
    return result != nullptr;
}

static void a_placeholder_stays_data(void **) {
    static const char *const QUERIES[] = {
        "s: ${params.text}",
        "s: {$in: ['${params.text}']}",
        "s: {$regex: '${params.text}', $options: x}",
        "$nor: [{s: {$not: {$regularExpression: {pattern: '^${params.text}$', options: ''}}}}]",
        "$expr: {$eq: [$s, '${params.text}']}",
        "$expr: {$regexMatch: {input: $s, regex: '${params.text}'}}",
        "$expr: {$regexFind: {input: $s, regex: {$concat: ['^', '${params.text}']}}}",
        "$expr: {$regexMatch: {input: $s, regex: {$cond: [{$eq: [$s, '${params.text}']}, '^', '^$']}}}",
        "$expr: {$eq: ['', {$replaceAll: {input: $s, find: '${params.text}', replacement: ''}}]}",
    };
    static const char *const PARAMETERS[] = {"$amount", ".*", "(", "a|b", "# \\"};
    for (size_t query = 0; query < G_N_ELEMENTS(QUERIES); query++) {
        for (size_t index = 0; index < G_N_ELEMENTS(PARAMETERS); index++) {
            assert_true(matches_with_parameter(QUERIES[query], PARAMETERS[index], PARAMETERS[index]));
            assert_false(matches_with_parameter(QUERIES[query], PARAMETERS[index], "a"));
        }
    }
}

static void a_match_between_rewriting_stages_keeps_its_item(void **) {
    const char *step = "{'$set': {'s': {'$concat': ['$s', 'x']}, 't': '$s'}}";
    const char *match = "{'$match': {'$expr': {'$toUpper': '$s'}}}";
    g_autofree char *stages =
        g_strjoin(", ", step, step, step, match, step, match, match, step, step, step, nullptr);
    assert_gives(stages, "a", "t", "'axxxxxx'");
}

static void a_group_fetches_the_fields_that_a_match_reads(void **) {
    g_autoptr(bson_t) definition =
        json("{'process': [{'$match': {'a.b': 1, '$or': [{'c': {'$elemMatch': {'x': 1}}}, {'$expr': '$d'}]}},"
             " {'$group': {'_id': '$e'}}, {'$match': {'y': 1}}]}");
    g_autoptr(Pipeline) pipeline =
        pipeline_new(value_field(value_of_bson(definition), "process"), &(Error){});
    g_auto(GStrv) inputs = pipeline_inputs(pipeline);
    g_autofree char *names = g_strjoinv(" ", inputs);
    assert_string_equal(names, "a c d e");
}

static void plain_conditions_shield_an_expression(void **) {
    const char *stages = "{'$match': {'$expr': {'$strLenCP': '$absent'}, 's': 'a'}}";
    Error error = {};
    assert_null(apply(stages, "b", &error));
    assert_int_equal(error.kind, ERROR_NONE);
    assert_fails(stages, "a", "$strLenCP: the argument must be a string, not missing");
}

#define REGEX(pattern) "{'$regularExpression': {'pattern': '" pattern "', 'options': ''}}"

static void a_pathological_pattern_fails_its_item(void **) {
    const char *text = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!";
    assert_fails("{'$match': {'s': {'$not': " REGEX("^(a+)+$") "}}}", text, "match limit");
    assert_fails(
        "{'$set': {'r': '^(a+)+$'}}, {'$set': {'s': {'$regexFind': {'input': '$s', 'regex': '$r'}}}}", text,
        "$regexFind: the regular expression gave up");
}

static void long_texts_are_searched_and_results_are_bounded(void **) {
    g_autofree char *text = g_strnfill(100'000, 'a');
    assert_gives("{'$project': {'r': {'$regexMatch': {'input': '$s', 'regex': '^(a|b)*$'}}}}", text, "r",
                 "true");
    assert_gives("{'$project': {'r': {'$regexFindAll': {'input': '$s', 'regex': 'a'}}}},"
                 "{'$match': {'r.99999.idx': 99999}}, {'$project': {'r': 'found'}}",
                 text, "r", "'found'");
    assert_fails("{'$set': {'s': {'$replaceAll': {'input': '$s', 'find': 'a', 'replacement': '$s'}}}}", text,
                 "larger than 64 MiB");
    assert_fails("{'$set': {'s': {'$regexFindAll': {'input': '$s', 'regex': '(?=(.*))'}}}}", text,
                 "larger than 64 MiB");
}

static void invalid_text_has_a_result_or_fails_its_item(void **) {
    Error error = {};
    assert_null(apply("{'$match': {'s': " REGEX("a") "}}", "a\xff", &error));
    assert_int_equal(error.kind, ERROR_NONE);
    assert_fails("{'$set': {'s': {'$regexFindAll': {'input': '$s', 'regex': 'a'}}}}", "a\xf0", "UTF-8");
    assert_fails("{'$set': {'s': {'$regexMatch': {'input': 'a', 'regex': '$s'}}}}", "a\xf0", "UTF-8");
    assert_fails("{'$set': {'s': {'$split': ['$s', " REGEX("") "]}}}", "a\xf0", "UTF-8");
    assert_fails("{'$set': {'s': {'$substrCP': ['$s', 1, 1]}}}", "a\x80", "UTF-8 at byte 1");
    assert_fails("{'$set': {'s': {'$indexOfCP': ['$s', 'a']}}}", "a\xff", "UTF-8 at byte 1");
    assert_fails("{'$set': {'s': {'$trim': {'input': 'a', 'chars': '$s'}}}}", "a\xe2\x80", "UTF-8");
    assert_gives("{'$set': {'s': {'$strLenBytes': {'$substrCP': ['$s', 1, 9]}}}}", "a\xf0", "s", "1");
    assert_gives("{'$set': {'s': {'$strLenBytes': {'$trim': {'input': '$s'}}}}}", " \x80\xe2\x80 ", "s", "3");
}

static void a_timestamp_is_not_spelt_out(void **) {
    assert_fails("{'$set': {'t': {'$timestamp': {'t': 1, 'i': 2}}}}, {'$set': {'t': {'$toLower': '$t'}}}", "",
                 "$toLower: timestamp cannot be read as a string");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_docs_list_exactly_the_query_operators_of_the_code),
        cmocka_unit_test(bad_queries_and_patterns_are_refused_with_their_line),
        cmocka_unit_test(a_placeholder_stays_data),
        cmocka_unit_test(a_match_between_rewriting_stages_keeps_its_item),
        cmocka_unit_test(a_group_fetches_the_fields_that_a_match_reads),
        cmocka_unit_test(plain_conditions_shield_an_expression),
        cmocka_unit_test(a_pathological_pattern_fails_its_item),
        cmocka_unit_test(long_texts_are_searched_and_results_are_bounded),
        cmocka_unit_test(invalid_text_has_a_result_or_fails_its_item),
        cmocka_unit_test(a_timestamp_is_not_spelt_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
