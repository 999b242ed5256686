// What the server cannot judge: messages, and the life of results in scratch.
// tests/e2e/arithmetic_oracle_test.c compares the results.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/pipeline.h"
#include "tests/support/testing.h"

static bool discard(void *, Value, Error *) {
    return true;
}

static void assert_fails(const char *call, ErrorKind kind, const char *message) {
    g_autoptr(bson_t) definition = json("{'process': [{'$set': {'x': %s}}]}", call);
    g_autoptr(bson_t) item = json("{'zero': 0, 'text': 'a', 'price': {'$numberDecimal': '1.5'}}");
    Error error = {};
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(definition), "process"), &error);
    assert_false(pipeline && pipeline_apply(pipeline, value_of_bson(item), discard, nullptr, &error));
    assert_int_equal(error.kind, kind);
    assert_true(kind == ERROR_ITEM || error.at);
    assert_contains(error.message, message);
}

static void a_bad_value_fails_its_item_and_names_the_operator(void **) {
    assert_fails("{'$add': [1, '$text']}", ERROR_ITEM, "$add: expected a number or a date, not string");
    assert_fails("{'$abs': {'$mod': [1, '$zero']}}", ERROR_ITEM, "$mod: cannot divide by zero");
    assert_fails("{'$bitNot': '$price'}", ERROR_ITEM, "$bitNot: expected an int or a long, not decimal");
    assert_fails("{'$round': [1, '$price']}", ERROR_ITEM, "from -20 to 100, not 1.5");
    assert_fails("{'$pow': ['$price', 2]}", ERROR_ITEM, "$pow: decimals are not supported");
}

static void a_bad_call_is_refused_with_its_place(void **) {
    assert_fails("{'$divide': [1, 0]}", ERROR_USAGE, "$divide: cannot divide by zero");
    assert_fails("{'$switch': {'branches': [{'case': '$zero', 'than': 1}]}}", ERROR_USAGE,
                 "branch 0: `$switch` has no argument `than`");
}

static void many_results_stay_valid_until_they_are_rewound(void **) {
    Scratch scratch = {};
    Scope scope = {.scratch = &scratch};
    Value results[100];
    for (int index = 0; index < 100; index++) {
        assert_true(result_int(&scope, index, &results[index], &(Error){}));
        uint32_t taken = scratch.taken;
        Buffer *passing = scratch_take(&scratch, &(Error){});
        assert_int_equal(passing->size, 0);
        buffer_append(passing, "text", 4);
        scratch_rewind(&scratch, index % 2 ? taken : scratch.taken);
    }
    for (int index = 0; index < 100; index++) {
        assert_int_equal(value_integer(results[index]), index);
    }
    scratch_rewind(&scratch, 0);
    Value again;
    assert_true(result_int(&scope, 7, &again, &(Error){}));
    assert_ptr_equal(again.data, results[0].data);
    assert_int_equal(scratch_take(&scratch, &(Error){})->size, 0);
    scratch_release(&scratch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_value_fails_its_item_and_names_the_operator),
        cmocka_unit_test(a_bad_call_is_refused_with_its_place),
        cmocka_unit_test(many_results_stay_valid_until_they_are_rewound),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
