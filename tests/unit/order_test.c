#include "shared/value/order.h"
#include "tests/support/nesting.h"
#include "tests/support/testing.h"

#define LONG(digits) "{'$numberLong': '" #digits "'}"
#define DOUBLE(digits) "{'$numberDouble': '" digits "'}"
#define DECIMAL(digits) "{'$numberDecimal': '" digits "'}"

// Checks every pair: each value must compare with those after it as `order` says.
static void assert_pairs(int order, const char *const *values) {
    for (; *values; values++) {
        for (const char *const *later = values + 1; *later; later++) {
            g_autoptr(bson_t) pair = json("{'left': %s, 'right': %s}", *values, *later);
            Value first = value_field(value_of_bson(pair), "left");
            Value second = value_field(value_of_bson(pair), "right");
            int forth = value_compare(first, second);
            int back = value_compare(second, first);
            bool same_hash = value_hash(first) == value_hash(second);
            if (CLAMP(forth, -1, 1) != order || CLAMP(back, -1, 1) != -order || same_hash != (order == 0)) {
                fail_msg("%s against %s: %d, reversed %d, same hash %d", *values, *later, forth, back,
                         same_hash);
            }
        }
    }
}

#define ASSERT_ASCENDING(...) assert_pairs(-1, (const char *const[]){__VA_ARGS__, nullptr})
#define ASSERT_EQUAL(...) assert_pairs(0, (const char *const[]){__VA_ARGS__, nullptr})

static void types_have_the_servers_order(void **) {
    ASSERT_ASCENDING("{'$minKey': 1}", "{'$undefined': true}", "null", "9", "''", "{}", "[]",
                     "{'$binary': {'base64': 'AA==', 'subType': '00'}}",
                     "{'$oid': '000000000000000000000000'}", "false", "true", "{'$date': " LONG(-1) "}",
                     "{'$date': " LONG(1) "}", "{'$timestamp': {'t': 1, 'i': 9}}",
                     "{'$timestamp': {'t': 4294967295, 'i': 0}}", "{'$regex': 'a', '$options': ''}",
                     "{'$code': 'b'}", "{'$code': 'a', '$scope': {}}", "{'$maxKey': 1}");
}

static void a_number_is_the_same_in_every_type(void **) {
    ASSERT_EQUAL("1", LONG(1), "1.0", DECIMAL("1"), DECIMAL("1.000"));
    ASSERT_EQUAL("0", DOUBLE("-0.0"), DECIMAL("-0"), DECIMAL("0E+50"));
    ASSERT_EQUAL("0.5", DECIMAL("0.50"));
    ASSERT_EQUAL(DECIMAL("0.1"), DECIMAL("0.100"));
    ASSERT_EQUAL(LONG(9007199254740993), DECIMAL("9007199254740993.00"));
    ASSERT_EQUAL(DOUBLE("9223372036854775808"), DECIMAL("9223372036854775808"));
    ASSERT_EQUAL(DOUBLE("NaN"), DECIMAL("NaN"));
    ASSERT_EQUAL(DOUBLE("Infinity"), DECIMAL("Infinity"));
}

static void numbers_are_compared_without_rounding(void **) {
    ASSERT_ASCENDING(
        DOUBLE("NaN"), DOUBLE("-Infinity"), DECIMAL("-1E+6000"), "-1e300", "-1.5", "-1", DECIMAL("-1E-6000"),
        "0", DECIMAL("1E-6000"), DECIMAL("0.1"), DECIMAL("0.1000000000000000055511151231257827"), "0.1",
        DECIMAL("0.1000000000000000055511151231257828"), DOUBLE("9007199254740992"), LONG(9007199254740993),
        LONG(9223372036854775807), DOUBLE("9223372036854775808"), DECIMAL("1E+6000"), DOUBLE("Infinity"));
}

static void strings_are_compared_by_all_their_bytes(void **) {
    ASSERT_ASCENDING("''", "'B'", "'a'", "'a\\u0000'", "'a\\u0000b'", "'a\\u0000c'", "'ab'", "'b'", "'é'");
    ASSERT_EQUAL("'a'", "{'$symbol': 'a'}");
}

static void binary_data_goes_by_length_then_subtype_then_bytes(void **) {
    ASSERT_ASCENDING("{'$binary': {'base64': 'AA==', 'subType': '00'}}",
                     "{'$binary': {'base64': '/w==', 'subType': '00'}}",
                     "{'$binary': {'base64': 'AA==', 'subType': '80'}}",
                     "{'$binary': {'base64': 'AAA=', 'subType': '00'}}");
}

static void documents_go_by_type_then_name_then_value(void **) {
    ASSERT_ASCENDING("{}", "{'z': null}", "{'a': 1}", "{'a': 1, 'b': 1}", "{'a': 2}", "{'b': 0}",
                     "{'b': 1, 'a': 1}", "{'a': ''}");
    ASSERT_ASCENDING("[]", "[1]", "[1, 1]", "[2]", "[[], 1]", "[[1]]");
    ASSERT_EQUAL("{'a': [1, {'b': 2.0}]}", "{'a': [1.0, {'b': " DECIMAL("2") "}]}");
}

static void every_part_of_a_long_value_counts_in_its_hash(void **) {
    g_autofree char *filler = g_strnfill(300, 'x');
    g_autofree char *base = g_strdup_printf("[1, '%s', 1]", filler);
    g_autofree char *equal = g_strdup_printf("[1.0, '%s', 1.0]", filler);
    g_autofree char *end = g_strdup_printf("[1, '%s', 2]", filler);
    g_autofree char *middle = g_strdup_printf("[1, '%sy', 1]", filler);
    g_autofree char *start = g_strdup_printf("[2, '%s', 1]", filler);
    ASSERT_EQUAL(base, equal);
    ASSERT_ASCENDING(base, end, middle, start);
}

static void the_hash_is_the_same_in_every_process(void **) {
    g_autoptr(bson_t) key = json("{'account': 'A-17', 'year': 2024}");
    assert_int_equal(value_hash(value_of_bson(key)), 0x89fd110a1afda524);
}

static void endless_nesting_does_not_exhaust_the_stack(void **) {
    g_autoptr(bson_t) deep = deeply_nested(BSON_TYPE_DOCUMENT, 500'000);
    g_autoptr(bson_t) copy = bson_copy(deep);
    assert_int_equal(value_compare(value_of_bson(deep), value_of_bson(copy)), 0);
    assert_int_equal(value_hash(value_of_bson(deep)), value_hash(value_of_bson(copy)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_have_the_servers_order),
        cmocka_unit_test(a_number_is_the_same_in_every_type),
        cmocka_unit_test(numbers_are_compared_without_rounding),
        cmocka_unit_test(strings_are_compared_by_all_their_bytes),
        cmocka_unit_test(binary_data_goes_by_length_then_subtype_then_bytes),
        cmocka_unit_test(documents_go_by_type_then_name_then_value),
        cmocka_unit_test(every_part_of_a_long_value_counts_in_its_hash),
        cmocka_unit_test(the_hash_is_the_same_in_every_process),
        cmocka_unit_test(endless_nesting_does_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
