// What `$group` gives, and what it refuses.
#include "tests/support/folding.h"
#include "tests/support/testing.h"

#define LONG(digits) "{'$numberLong': '" #digits "'}"
#define DOUBLE(digits) "{'$numberDouble': '" digits "'}"
#define DECIMAL(digits) "{'$numberDecimal': '" digits "'}"

// Both in one piece, and cut after each item.
static void assert_gives(const char *stages, const char *items, const char *expected) {
    g_auto(Folding) folding = folding_open(stages);
    g_autoptr(GPtrArray) input = folding_list_of(items);
    g_autoptr(GPtrArray) wanted = folding_list_of(expected);
    for (int cut_percent = 0; cut_percent <= 100; cut_percent += 100) {
        g_autoptr(GPtrArray) partials = folding_fold(&folding, input, nullptr, cut_percent);
        g_autoptr(GPtrArray) results = folding_finish(&folding, partials);
        assert_int_equal(results->len, wanted->len);
        for (guint index = 0; index < results->len; index++) {
            if (!bson_equal(results->pdata[index], wanted->pdata[index])) {
                fail_msg("%s on %s gave %s, not %s", stages, items,
                         bson_as_canonical_extended_json(results->pdata[index], nullptr), expected);
            }
        }
    }
    assert_int_equal(grouping_folded(folding.grouping), 2 * input->len);
}

// `values` have `|` between them, and an empty one is missing.
static void assert_accumulates(const char *accumulator, const char *values, const char *expected) {
    g_auto(GStrv) each = g_strsplit(values, "|", 0);
    g_autoptr(GString) items = g_string_new("");
    for (char **value = each; *value; value++) {
        g_string_append_printf(items, "%s{%s%s}", value == each ? "" : ", ", **value ? "'a': " : "", *value);
    }
    g_autofree char *stage = g_strdup_printf("{'$group': {'_id': 0, 'r': {'%s': '$a'}}}", accumulator);
    g_autofree char *result = g_strdup_printf("{'_id': 0, 'r': %s}", expected);
    assert_gives(stage, items->str, result);
}

static void a_sum_widens_from_int_to_long_to_double(void **) {
    assert_accumulates("$sum", "2147483646|1", "2147483647");
    assert_accumulates("$sum", "2147483647|1", LONG(2147483648));
    assert_accumulates("$sum", "2147483647|1|-1", "2147483647");
    assert_accumulates("$sum", "1|" LONG(1), LONG(2));
    assert_accumulates("$sum", LONG(9223372036854775806) "|1", LONG(9223372036854775807));
    assert_accumulates("$sum", LONG(9223372036854775807) "|1", DOUBLE("9223372036854775808"));
    assert_accumulates("$sum", LONG(9223372036854775807) "|5|-6", LONG(9223372036854775806));
    assert_accumulates("$sum", LONG(-9223372036854775807) "|-1", LONG(-9223372036854775808));
    assert_accumulates("$sum", "1|1.0", "2.0");
}

static void a_sum_of_doubles_keeps_extra_precision(void **) {
    assert_accumulates("$sum", "1e16|1.0|-1e16", "1.0");
    assert_accumulates("$sum", "0.1|0.1|0.1|0.1|0.1|0.1|0.1|0.1|0.1|0.1", "1.0");
    assert_accumulates("$sum", "0.1|0.2|0.3", "0.6");
    assert_accumulates("$sum", "1e308|1e308|1.0", DOUBLE("Infinity"));
    assert_accumulates("$sum", DOUBLE("Infinity") "|1|" DOUBLE("-Infinity"), DOUBLE("NaN"));
}

static void a_sum_of_decimals_is_exact_and_keeps_its_places(void **) {
    assert_accumulates("$sum", DECIMAL("0.10") "|" DECIMAL("0.20"), DECIMAL("0.30"));
    assert_accumulates("$sum", DECIMAL("1.5") "|" DECIMAL("-2.250") "|3", DECIMAL("2.250"));
    assert_accumulates("$sum", DECIMAL("-0.00") "|" DECIMAL("-0.00"), DECIMAL("0.00"));
    assert_accumulates("$sum", DECIMAL("1E+3"), DECIMAL("1000"));
    assert_accumulates("$sum", DECIMAL("18446744073709551615") "|" DECIMAL("1"),
                       DECIMAL("18446744073709551616"));
    assert_accumulates("$sum", DECIMAL("1.5") "|0.1", DECIMAL("1.600000000000000005551115123125783"));
    assert_accumulates("$sum", DECIMAL("Infinity") "|" DECIMAL("-Infinity"), DECIMAL("NaN"));
    assert_accumulates("$avg", DECIMAL("1.00") "|1|'x'|0", DECIMAL("0.6666666666666666666666666666666667"));
}

static void statistics_ignore_what_is_no_number(void **) {
    assert_accumulates("$sum", "'1'|null||[1]|true", "0");
    assert_accumulates("$avg", "'1'|null|", "null");
    assert_accumulates("$avg", "1|null|3", "2.0");
    assert_accumulates("$stdDevPop", "1|'x'|" DECIMAL("3"), "1.0");
    assert_accumulates("$stdDevPop", "5", "0.0");
    assert_accumulates("$stdDevSamp", "5|null", "null");
    assert_accumulates("$stdDevSamp", "1|3|5", "2.0");
}

static void null_and_missing_count_only_where_the_server_counts_them(void **) {
    assert_accumulates("$min", "null||'a'|2", "2");
    assert_accumulates("$max", "null||{'$undefined': true}", "null");
    assert_accumulates("$first", "|1", "null");
    assert_accumulates("$last", "1|", "null");
    assert_accumulates("$push", "2||null|1|2", "[2, null, 1, 2]");
    assert_accumulates("$push", "|", "[]");
}

static void min_and_max_keep_the_last_of_equal_values(void **) {
    assert_accumulates("$min", "1|2|1.0", "1.0");
    assert_accumulates("$max", "2.0|2|1", "2");
}

static void a_set_holds_the_first_of_equal_values_in_source_order(void **) {
    assert_accumulates("$addToSet", "2|1.0||null|1|" DECIMAL("2.0") "|[1]|[1.0]", "[2, 1.0, null, [1]]");
}

static void equal_numbers_are_one_key_and_the_first_is_kept(void **) {
    assert_gives(
        "{'$group': {'_id': '$k', 'n': {'$count': {}}}}",
        "{'k': 1.0}, {'k': 1}, {'k': " DECIMAL("1.00") "}, {'k': '1'}, {'k': {'a': 2}}, {'k': {'a': 2.0}}",
        "{'_id': 1.0, 'n': 3}, {'_id': '1', 'n': 1}, {'_id': {'a': 2}, 'n': 2}");
}

static void a_missing_key_is_null_unless_it_is_one_of_several_fields(void **) {
    const char *items = "{}, {'k': null}";
    assert_gives("{'$group': {'_id': '$k', 'n': {'$sum': 1}}}", items, "{'_id': null, 'n': 2}");
    assert_gives("{'$group': {'_id': {'x': '$k'}}}", items, "{'_id': {'x': null}}");
    assert_gives("{'$group': {'_id': {'x': '$k', 'y': '$j'}}}", items, "{'_id': {}}, {'_id': {'x': null}}");
    assert_gives("{'$group': {'_id': null}}", "", "");
}

static void stages_run_before_and_after_it(void **) {
    assert_gives("{'$set': {'k': '$a'}}, {'$set': {'v': ['$k']}}, {'$unset': 'a'},"
                 "{'$group': {'all': {'$push': '$v'}, '_id': '$k', 'a': {'$max': '$a'}}},"
                 "{'$set': {'k': '$_id'}}, {'$unset': '_id'}, {'$set': {'n': 1}}",
                 "{'a': 2}, {'a': 1}, {'a': 2}",
                 "{'all': [[1]], 'a': null, 'k': 1, 'n': 1}, {'all': [[2], [2]], 'a': null, 'k': 2, 'n': 1}");
}

static void assert_fate(const char *stages, IdFate expected) {
    g_auto(Folding) folding = folding_open(stages);
    assert_int_equal(pipeline_id_fate(folding.pipeline), expected);
}

static void it_is_a_fresh_start_for_the_id(void **) {
    assert_fate("{'$unset': '_id'}, {'$group': {'_id': '$a'}}, {'$set': {'a': 1}}", ID_KEPT);
    assert_fate("{'$set': {'_id': 1}}, {'$group': {'_id': '$a'}}, {'$unset': '_id'}", ID_DROPPED);
    assert_fate("{'$group': {'_id': '$a'}}, {'$set': {'_id': '$_id.a'}}", ID_COMPUTED);
}

static void assert_inputs(const char *stages, const char *expected) {
    g_auto(Folding) folding = folding_open(stages);
    g_auto(GStrv) inputs = pipeline_inputs(folding.pipeline);
    g_autofree char *text = inputs ? g_strjoinv(" ", inputs) : g_strdup("(all)");
    assert_string_equal(text, expected);
}

static void the_inputs_are_the_fields_read_up_to_it(void **) {
    assert_inputs("{'$set': {'b': '$c.d'}}, {'$group': {'_id': ['$b', '$$ROOT.a.z'], 'n': {'$sum': '$b'}}},"
                  "{'$set': {'x': '$n', 'y': '$$ROOT'}}",
                  "a b c");
    assert_inputs("{'$group': {'_id': null, 'n': {'$sum': 1}}}", "");
    assert_inputs("{'$set': {'b': '$$CURRENT'}}, {'$group': {'_id': '$b'}}", "(all)");
    assert_inputs("{'$project': {'a': '$b'}}", "(all)");
}

// `culprit` is the name to which the error must point.
static void assert_refused(const char *spec, const char *culprit, const char *message) {
    g_autofree char *stages = g_strdup_printf("{'$group': %s}", spec);
    g_auto(Folding) folding = folding_open(stages);
    assert_null(folding.pipeline);
    assert_int_equal(folding.error.kind, ERROR_USAGE);
    assert_contains(folding.error.message, message);
    assert_string_equal(folding.error.at, culprit);
}

static void a_bad_stage_is_refused_at_the_offending_name(void **) {
    assert_refused("{'_id': 1}}, {'$group': {'_id': 2}", "$group", "in a second step");
    assert_refused("[]", "$group", "not array");
    assert_refused("{'n': {'$sum': 1}}", "$group", "`_id` is missing");
    assert_refused("{'_id': {'day': 1}}", "day", "write `day: $day`");
    assert_refused("{'_id': 0, 'n': '$a'}", "n", "exactly one accumulator");
    assert_refused("{'_id': 0, 'n': {'$min': 1, '$max': 1}}", "n", "exactly one accumulator");
    assert_refused("{'_id': 0, 'n': {'$summ': 1}}", "$summ", "did you mean `$sum`?");
    assert_refused("{'_id': 0, 'n': {'$sum': [1, 2]}}", "$sum", "not a list");
    assert_refused("{'_id': 0, 'n': {'$count': 1}}", "$count", "takes no argument");
    assert_refused("{'_id': 0, 'a.b': {'$sum': 1}}", "a.b", "hold a dot");
    assert_refused("{'_id': 0, '': {'$sum': 1}}", "", "may not be empty");
    assert_refused("{'_id': 0, 'n': {'$sum': 1}, 'n': {'$sum': 1}}", "n", "given twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sum_widens_from_int_to_long_to_double),
        cmocka_unit_test(a_sum_of_doubles_keeps_extra_precision),
        cmocka_unit_test(a_sum_of_decimals_is_exact_and_keeps_its_places),
        cmocka_unit_test(statistics_ignore_what_is_no_number),
        cmocka_unit_test(null_and_missing_count_only_where_the_server_counts_them),
        cmocka_unit_test(min_and_max_keep_the_last_of_equal_values),
        cmocka_unit_test(a_set_holds_the_first_of_equal_values_in_source_order),
        cmocka_unit_test(equal_numbers_are_one_key_and_the_first_is_kept),
        cmocka_unit_test(a_missing_key_is_null_unless_it_is_one_of_several_fields),
        cmocka_unit_test(stages_run_before_and_after_it),
        cmocka_unit_test(it_is_a_fresh_start_for_the_id),
        cmocka_unit_test(the_inputs_are_the_fields_read_up_to_it),
        cmocka_unit_test(a_bad_stage_is_refused_at_the_offending_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
