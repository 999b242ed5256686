// The partials of a `$group`: their layout, order and limits, and what a failure leaves.
#include "tests/support/folding.h"
#include "tests/support/testing.h"

constexpr size_t MIB = (size_t)1024 * 1024;

static const char EVERY_ACCUMULATOR[] =
    "{'$group': {'_id': '$k', 'count': {'$sum': 1}, 'ints': {'$sum': '$i'}, 'decimals': {'$sum': '$m'},"
    " 'doubles': {'$sum': '$d'}, 'mixed': {'$sum': '$x'}, 'avg': {'$avg': '$m'}, 'dev': {'$stdDevPop': '$m'},"
    " 'min': {'$min': '$no'}, 'last': {'$last': '$d'}, 'push': {'$push': '$i'}, 'set': {'$addToSet': '$s'}}}";

static const char TWO_ITEMS[] =
    "{'i': 2147483647, 'm': {'$numberDecimal': '1.00'}, 'd': 1e16, 'x': {'$numberLong': '1'}, 's': 'a'},"
    "{'i': 1, 'm': {'$numberDecimal': '3'}, 'd': 0.5, 'x': {'$numberDecimal': '2'}, 's': 'a'}";

static bson_t *sample_partial(Folding *folding) {
    g_autoptr(GPtrArray) items = folding_list_of(TWO_ITEMS);
    g_autoptr(GPtrArray) partials = folding_fold(folding, items, nullptr, 0);
    return bson_copy(partials->pdata[0]);
}

static bool fold(Folding *folding, const bson_t *item) {
    return pipeline_apply(folding->pipeline, value_of_bson(item), nullptr, nullptr, &folding->error);
}

static GPtrArray *drain(Folding *folding) {
    g_autoptr(GPtrArray) none = document_list_new();
    return folding_fold(folding, none, nullptr, 0);
}

static bool merge(Folding *folding, const bson_t *partial) {
    return grouping_merge(folding->grouping, value_of_bson(partial), &folding->error);
}

// Stored partials outlive the process that wrote them.
static void the_layout_is_fixed(void **) {
    g_auto(Folding) folding = folding_open(EVERY_ACCUMULATOR);
    g_autoptr(bson_t) partial = sample_partial(&folding);
    g_autoptr(bson_t) expected =
        json("{'_id': null, '0': 2, '1': [0, 2147483648.0, 0.0], '2': {'$numberDecimal': '4.00'},"
             " '3': [2, 1e16, 0.5], '4': [1, 1.0, 0.0, {'$numberDecimal': '2'}],"
             " '5': [2, {'$numberDecimal': '4.00'}], '6': [2, 2.0, 2.0], '7': null, '8': 0.5,"
             " '9': [2147483647, 1], '10': ['a']}");
    if (!bson_equal(partial, expected)) {
        fail_msg("%s", value_json(value_of_bson(partial)));
    }
}

static void assert_damaged(const char *accumulator, const char *partial) {
    g_autofree char *stage = g_strdup_printf("{'$group': {'_id': 0, 'r': {'%s': {}}}}", accumulator);
    g_auto(Folding) folding = folding_open(stage);
    g_autoptr(bson_t) parsed = json("%s", partial);
    assert_false(merge(&folding, parsed));
    assert_false(pipeline_finish(folding.pipeline, value_of_bson(parsed), nullptr, nullptr, &folding.error));
    assert_int_equal(folding.error.kind, ERROR_PERMANENT);
    assert_contains(folding.error.message, "damaged");
}

static void a_partial_of_the_wrong_shape_is_an_error(void **) {
    assert_damaged("$count", "{}");
    assert_damaged("$count", "{'0': 1, '_id': 0}");
    assert_damaged("$count", "{'_id': 0}");
    assert_damaged("$count", "{'_id': 0, '0': 1, '1': 1}");
    assert_damaged("$count", "{'_id': 0, '0': -1}");
    assert_damaged("$sum", "{'_id': 0, '0': 'x'}");
    assert_damaged("$sum", "{'_id': 0, '0': [3, 1.0, 0.0]}");
    assert_damaged("$avg", "{'_id': 0, '0': [1]}");
    assert_damaged("$stdDevPop", "{'_id': 0, '0': [1, 1.0, null]}");
    assert_damaged("$push", "{'_id': 0, '0': {}}");

    g_auto(Folding) folding = folding_open("{'$group': {'_id': '$k', 'n': {'$sum': 1}}}");
    g_autoptr(GPtrArray) partials =
        folding_list_of("{'_id': 1, '0': 9223372036854775807}, {'_id': 2, '0': 0}");
    for (guint second = 0; second < partials->len; second++) {
        assert_true(merge(&folding, partials->pdata[0]));
        assert_false(merge(&folding, partials->pdata[second]));
    }
}

static void no_changed_byte_makes_a_result_malformed(void **) {
    g_auto(Folding) folding = folding_open(EVERY_ACCUMULATOR);
    g_autoptr(bson_t) partial = sample_partial(&folding);
    g_autoptr(GPtrArray) results = document_list_new();
    for (uint32_t change = 0; change < partial->len * 256; change++) {
        g_autofree uint8_t *bytes = g_memdup2(bson_get_data(partial), partial->len);
        bytes[change / 256] = (uint8_t)change;
        Value changed = {bytes, partial->len, BSON_TYPE_DOCUMENT};
        if (pipeline_finish(folding.pipeline, changed, folding_collect, results, &folding.error)) {
            Field last = {};
            while (value_next_field(value_of_bson(results->pdata[0]), &last)) {
            }
            assert_string_equal(last.name, "set");
            g_ptr_array_set_size(results, 0);
        } else {
            assert_int_equal(folding.error.kind, ERROR_PERMANENT);
        }
    }
}

static void a_group_that_grows_too_large_fails_the_step_and_stays_as_it_was(void **) {
    g_auto(Folding) folding =
        folding_open("{'$group': {'_id': '$k', 'n': {'$sum': 1}, 'memos': {'$push': '$memo'}}}");
    g_autofree char *memo = g_strnfill(MIB, 'x');
    g_autoptr(bson_t) item = BCON_NEW("k", "busy", "memo", memo);
    while (fold(&folding, item)) {
        assert_in_range(grouping_bytes(folding.grouping), MIB, 20 * MIB);
    }
    assert_int_equal(folding.error.kind, ERROR_PERMANENT);
    assert_contains(folding.error.message,
                    "group \"busy\" grows past 15 MiB, most of all in `memos` (`$push`)");

    g_autofree char *huge = g_strnfill(15 * MIB, 'x');
    g_autoptr(bson_t) huge_value = BCON_NEW("k", "other", "memo", huge);
    assert_false(fold(&folding, huge_value));
    g_autoptr(bson_t) huge_key = BCON_NEW("k", huge);
    assert_false(fold(&folding, huge_key));
    assert_contains(folding.error.message, "in its key");

    g_autoptr(GPtrArray) partials = drain(&folding);
    assert_int_equal(partials->len, 1);
    assert_int_equal(value_integer(value_field(value_of_bson(partials->pdata[0]), "0")), 14);
    assert_int_equal(grouping_folded(folding.grouping), 14);

    assert_true(merge(&folding, partials->pdata[0]));
    assert_false(merge(&folding, partials->pdata[0]));
    assert_int_equal(folding.error.kind, ERROR_PERMANENT);
    assert_contains(folding.error.message, "`memos` (`$push`)");
}

static void values_that_are_not_kept_do_not_count_against_the_limit(void **) {
    g_auto(Folding) folding =
        folding_open("{'$group': {'_id': 0, 'last': {'$last': '$memo'}, 'set': {'$addToSet': '$memo'}}}");
    g_autofree char *memo = g_strnfill(6 * MIB, 'x');
    g_autoptr(bson_t) item = BCON_NEW("memo", memo);
    for (int round = 0; round < 4; round++) {
        assert_true(fold(&folding, item));
    }
    assert_in_range(grouping_bytes(folding.grouping), 12 * MIB, 13 * MIB);
}

static void an_argument_that_fails_leaves_every_group_as_it_was(void **) {
    g_auto(Folding) folding =
        folding_open("{'$group': {'_id': '$k', 'n': {'$sum': 1}, 'year': {'$max': {'$year': '$at'}}}}");
    g_autoptr(GPtrArray) items = folding_list_of("{'k': 1}, {'k': 1, 'at': 'x'}, {'k': 2, 'at': 'x'}");
    for (guint index = 0; index < items->len; index++) {
        assert_int_equal(fold(&folding, items->pdata[index]), index == 0);
    }
    g_autoptr(GPtrArray) partials = drain(&folding);
    g_autoptr(bson_t) expected = json("{'_id': 1, '0': 1, '1': null}");
    assert_int_equal(partials->len, 1);
    assert_true(bson_equal(partials->pdata[0], expected));
}

// The keys vary in more bytes than the radix sort takes. folding_fold checks their order.
static void many_groups_are_compact_and_drain_in_order(void **) {
    constexpr int GROUPS = 30'000;
    g_auto(Folding) folding = folding_open(
        "{'$group': {'_id': {'day': '$at', 'account': '$a'}, 'n': {'$sum': 1}, 'sum': {'$sum': '$m'}}}");
    for (int serial = 0; serial < 2 * GROUPS; serial++) {
        int number = serial * 7919 % GROUPS;
        g_autofree char *account = g_strdup_printf("%010d", number * 70'001);
        g_autoptr(bson_t) item = BCON_NEW("at", BCON_DATE_TIME((number % 7) - 3), "a", account);
        assert_true(fold(&folding, item));
    }
    assert_in_range(grouping_bytes(folding.grouping) / GROUPS, 100, 150);
    g_autoptr(GPtrArray) partials = drain(&folding);
    assert_int_equal(partials->len, GROUPS);
}

static void a_large_set_merges_to_its_distinct_values(void **) {
    constexpr int DISTINCT = 20'000;
    g_auto(Folding) folding = folding_open("{'$group': {'_id': 0, 'set': {'$addToSet': '$a'}}}");
    g_autoptr(GPtrArray) items = document_list_new();
    for (int serial = 0; serial < 2 * DISTINCT; serial++) {
        g_ptr_array_add(items, BCON_NEW("a", BCON_INT32(serial % DISTINCT)));
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) partials = folding_fold(&folding, items, random, 1);
    g_autoptr(GPtrArray) results = folding_finish(&folding, partials);
    Value set = value_field(value_of_bson(results->pdata[0]), "set");
    int count = 0;
    FOR_EACH_FIELD (element, set) {
        assert_int_equal(value_integer(element.value), count++);
    }
    assert_int_equal(count, DISTINCT);
}

static void clearing_forgets_the_groups_and_the_merge(void **) {
    g_auto(Folding) folding = folding_open(EVERY_ACCUMULATOR);
    g_autoptr(bson_t) partial = sample_partial(&folding);
    assert_true(fold(&folding, partial) && merge(&folding, partial));
    grouping_clear(folding.grouping);
    assert_int_equal(grouping_bytes(folding.grouping), 0);
    assert_false(grouping_take_merged(folding.grouping, &(Value){}, &folding.error));
    g_autoptr(bson_t) again = sample_partial(&folding);
    assert_true(bson_equal(again, partial));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_fixed),
        cmocka_unit_test(a_partial_of_the_wrong_shape_is_an_error),
        cmocka_unit_test(no_changed_byte_makes_a_result_malformed),
        cmocka_unit_test(a_group_that_grows_too_large_fails_the_step_and_stays_as_it_was),
        cmocka_unit_test(values_that_are_not_kept_do_not_count_against_the_limit),
        cmocka_unit_test(an_argument_that_fails_leaves_every_group_as_it_was),
        cmocka_unit_test(many_groups_are_compact_and_drain_in_order),
        cmocka_unit_test(a_large_set_merges_to_its_distinct_values),
        cmocka_unit_test(clearing_forgets_the_groups_and_the_merge),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
