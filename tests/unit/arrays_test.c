// What the server cannot show of arrays, objects and `$unwind`: limits, the clock, `_id`s and whole items.
#include "tests/support/folding.h"
#include "tests/support/testing.h"

static bool apply(Folding *folding, const char *item, GPtrArray *results) {
    assert_non_null(folding->pipeline);
    g_autoptr(bson_t) input = json("%s", item);
    return pipeline_apply(folding->pipeline, value_of_bson(input), folding_collect, results, &folding->error);
}

static void assert_list(const GPtrArray *list, const char *expected) {
    g_autoptr(GPtrArray) wanted = folding_list_of(expected);
    assert_int_equal(list->len, wanted->len);
    for (guint index = 0; index < list->len; index++) {
        if (!bson_equal(list->pdata[index], wanted->pdata[index])) {
            fail_msg("%s is not as in %s", value_json(value_of_bson(list->pdata[index])), expected);
        }
    }
}

// `outcome` is the result, or part of the item's error.
static void assert_outcome(const char *expression, const char *outcome) {
    g_autofree char *stage = g_strdup_printf("{'$project': {'x': %s}}", expression);
    g_auto(Folding) folding = folding_open(stage);
    g_autoptr(GPtrArray) results = document_list_new();
    if (apply(&folding, "{}", results)) {
        assert_list(results, outcome);
    } else {
        assert_int_equal(folding.error.kind, ERROR_ITEM);
        assert_contains(folding.error.message, outcome);
    }
}

static void now_is_the_clock_that_is_given_after_compiling(void **) {
    g_auto(Folding) folding =
        folding_open("{'$set': {'at': '$$NOW', 'none': '$$NOW.a', 'year': {'$year': '$$NOW'}}}");
    pipeline_surround(folding.pipeline, &(Surroundings){.now = 1'700'000'000'000});
    g_autoptr(GPtrArray) results = document_list_new();
    assert_true(apply(&folding, "{}", results));
    assert_list(results, "{'at': {'$date': '2023-11-14T22:13:20Z'}, 'year': 2023}");
}

static void growth_without_bound_fails_the_item(void **) {
    assert_outcome("{'$range': [0, 2147483647]}",
                   "$range of 2147483647 numbers: an intermediate result is larger");
    assert_outcome("{'$reduce': {'input': {'$range': [0, 64]}, 'initialValue': {'$range': [0, 9]},"
                   " 'in': {'a': '$$value', 'b': '$$value'}}}",
                   "an intermediate result is larger than 64 MiB");
    assert_outcome("{'$reduce': {'input': {'$range': [0, 100000]}, 'initialValue': 0, 'in': ['$$value']}}",
                   "$reduce: the value nests more than 400 levels deep");
}

// Each element takes 1 MB on the way, so together they would pass the limit.
static void loops_give_back_the_memory_of_each_element(void **) {
    static const char *const LOOPS[] = {
        "{'$sum': {'$map': {'input': '$$steps', 'in': {'$size': [['$$big']]}}}}",
        "{'$size': {'$filter': {'input': '$$steps', 'cond': ['$$big']}}}",
        "{'$reduce': {'input': '$$steps', 'initialValue': 0, 'in': {'$sum': ['$$value', {'$size': "
        "[['$$big']]}]}}}",
    };
    for (size_t row = 0; row < G_N_ELEMENTS(LOOPS); row++) {
        g_autofree char *expression = g_strdup_printf(
            "{'$let': {'vars': {'steps': {'$range': [0, 100]}, 'big': {'$range': [0, 100000]}}, 'in': %s}}",
            LOOPS[row]);
        assert_outcome(expression, "{'x': 100}");
    }
}

// Walking to each element would take minutes.
static void a_loop_reads_a_long_array_by_index(void **) {
    assert_outcome("{'$let': {'vars': {'all': {'$range': [0, 300000]}}, 'in': {'$sum': {'$map': {"
                   "'input': {'$reverseArray': '$$all'}, 'in': {'$arrayElemAt': ['$$all', '$$this']}}}}}}",
                   "{'x': 44999850000}");
}

static void a_wide_object_keeps_each_name_once(void **) {
    constexpr int FIELDS = 100'000;
    g_autoptr(GString) item = g_string_new("{'pairs': [['f0', 0]");
    for (int index = 0; index < FIELDS; index++) {
        g_string_append_printf(item, ", ['f%d', 1]", index);
    }
    g_auto(Folding) folding =
        folding_open("{'$project': {'o': {'$arrayToObject': '$pairs'}}},"
                     "{'$project': {'o': {'$objectToArray': {'$mergeObjects': ['$o', '$o', {'f5': 3}]}}}},"
                     "{'$project': {'count': {'$size': '$o'}, 'total': {'$sum': '$o.v'}}}");
    g_autoptr(GPtrArray) results = document_list_new();
    assert_true(apply(&folding, g_string_append(item, "]}")->str, results));
    assert_list(results, "{'count': 100000, 'total': 100002}");
}

static void assert_inputs(const char *stages, const char *expected) {
    g_auto(Folding) folding = folding_open(stages);
    g_auto(GStrv) inputs = pipeline_inputs(folding.pipeline);
    g_autofree char *text = inputs ? g_strjoinv(" ", inputs) : g_strdup("(all)");
    assert_string_equal(text, expected);
}

static void variables_are_no_inputs_but_what_is_unwound_is(void **) {
    assert_inputs("{'$unwind': '$a.b'}, {'$group': {'_id': '$$NOW'}}", "a");
    assert_inputs("{'$group': {'_id': {'$map': {'input': '$a', 'in': ['$$this', '$$this.c', '$b']}}}}",
                  "a b");
    assert_inputs("{'$group': {'_id': {'$let': {'vars': {'CURRENT': '$a'}, 'in': ['$b', '$$ROOT.c']}}}}",
                  "a c");
    assert_inputs("{'$group': {'_id': {'$getField': 'a.b'}}}", "(all)");
}

static void assert_fate_holds(const char *stages) {
    g_auto(Folding) folding = folding_open(stages);
    g_autoptr(GPtrArray) results = document_list_new();
    assert_true(apply(&folding, "{'_id': 1, 'a': [0, 0]}", results));
    assert_true(apply(&folding, "{'_id': 2, 'a': [0, 0]}", results));
    IdFate fate = pipeline_id_fate(folding.pipeline);
    for (guint index = 0; fate != ID_COMPUTED && index < results->len; index++) {
        Value id = value_field(value_of_bson(results->pdata[index]), "_id");
        if (fate == ID_KEPT ? value_integer(id) != index + 1 : !value_missing(id)) {
            fail_msg("[%s] gave %s", stages, value_json(value_of_bson(results->pdata[index])));
        }
    }
}

static void the_fate_of_the_id_holds_in_every_order_of_stages(void **) {
    static const char *const STAGES[] = {
        "{'$unset': '_id'}",
        "{'$set': {'_id': '$_id'}}",
        "{'$set': {'_id': '$$REMOVE'}}",
        "{'$set': {'_id': 7}}",
        "{'$set': {'_id.a': 7}}",
        "{'$project': {'a': 1}}",
        "{'$project': {'_id': 0}}",
        "{'$project': {'_id': '$_id', 'a': 1}}",
        "{'$unwind': '$a'}",
        "{'$unwind': {'path': '$a', 'includeArrayIndex': '_id'}}",
        "{'$replaceWith': {'_id': 7, 'a': '$a'}}",
    };
    constexpr size_t COUNT = G_N_ELEMENTS(STAGES);
    for (size_t order = 0; order < COUNT * COUNT * COUNT; order++) {
        g_autofree char *stages = g_strjoin(", ", STAGES[order % COUNT], STAGES[order / COUNT % COUNT],
                                            STAGES[order / COUNT / COUNT], nullptr);
        assert_fate_holds(stages);
    }
}

// The second item fails on its last part, in a stage before the `$group` or in the `$group` itself.
static void assert_folds_whole_items(const char *between, const char *argument) {
    g_autofree char *stages = g_strdup_printf(
        "{'$unwind': '$a'}, %s {'$group': {'_id': '$a.k', 'n': {'$sum': 1}, 'all': {'$push': '$a.v'},"
        " 'other': {'$last': %s}}}, {'$unset': 'other'}",
        between, argument);
    g_auto(Folding) folding = folding_open(stages);
    assert_true(
        apply(&folding, "{'a': [{'k': 1, 'v': [1]}, {'k': 2, 'v': [2]}, {'k': 1, 'v': [3]}]}", nullptr));
    assert_false(apply(
        &folding, "{'a': [{'k': 1, 'v': [4]}, {'k': 3, 'v': []}, {'k': 2, 'v': []}, {'v': 5}]}", nullptr));
    assert_int_equal(folding.error.kind, ERROR_ITEM);
    assert_int_equal(grouping_folded(folding.grouping), 3);
    assert_true(apply(&folding, "{'a': {'k': 2, 'v': [6]}}", nullptr));
    g_autoptr(GPtrArray) partials = document_list_new();
    assert_true(grouping_drain(folding.grouping, folding_collect, partials, &folding.error));
    g_autoptr(GPtrArray) results = folding_finish(&folding, partials);
    assert_list(results, "{'_id': 1, 'n': 2, 'all': [[1], [3]]}, {'_id': 2, 'n': 2, 'all': [[2], [6]]}");
}

static void an_item_that_fails_on_a_later_part_changes_no_group(void **) {
    assert_folds_whole_items("{'$set': {'size': {'$size': '$a.v'}}},", "'$absent'");
    assert_folds_whole_items("", "{'$size': '$a.v'}");
}

static void so_it_is_when_its_parts_are_too_large_to_keep(void **) {
    g_autofree char *text = g_strnfill((gsize)9 * 1024 * 1024, 'x');
    g_autofree char *argument = g_strdup_printf("{'text': '%s', 'size': {'$size': '$a.v'}}", text);
    assert_folds_whole_items("", argument);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(now_is_the_clock_that_is_given_after_compiling),
        cmocka_unit_test(growth_without_bound_fails_the_item),
        cmocka_unit_test(loops_give_back_the_memory_of_each_element),
        cmocka_unit_test(a_loop_reads_a_long_array_by_index),
        cmocka_unit_test(a_wide_object_keeps_each_name_once),
        cmocka_unit_test(variables_are_no_inputs_but_what_is_unwound_is),
        cmocka_unit_test(the_fate_of_the_id_holds_in_every_order_of_stages),
        cmocka_unit_test(an_item_that_fails_on_a_later_part_changes_no_group),
        cmocka_unit_test(so_it_is_when_its_parts_are_too_large_to_keep),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
