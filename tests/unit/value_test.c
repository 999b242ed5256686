#include "shared/value/buffer.h"
#include "tests/support/random_values.h"
#include "tests/support/testing.h"

static void assert_json(Value value, const char *expected) {
    g_autofree char *text = value_json(value);
    assert_string_equal(text, expected);
}

static void the_walk_finds_the_fields_that_libbson_finds(void **) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int serial = 0; serial < 500; serial++) {
        g_autoptr(GString) text = g_string_new("");
        random_item(random, text, serial);
        g_autoptr(bson_t) item = json("%s", text->str);
        bson_iter_t expected;
        assert_true(bson_iter_init(&expected, item));
        FOR_EACH_FIELD (field, value_of_bson(item)) {
            assert_true(bson_iter_next(&expected));
            assert_ptr_equal(field.name, bson_iter_key(&expected));
            assert_int_equal(field.value.type, bson_iter_type(&expected));
        }
        assert_false(bson_iter_next(&expected));
    }
}

static void the_walk_stays_inside_damaged_bytes(void **) {
    g_autoptr(bson_t) whole = json("{'s': 'text', 'd': {'a': 1}, 'r': {'$regex': 'a', '$options': 'i'},"
                                   " 'b': {'$binary': {'base64': 'AAA=', 'subType': '00'}}, 'n': 1.5}");
    for (uint32_t position = 4; position < whole->len; position++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            g_autofree uint8_t *damaged = g_memdup2(bson_get_data(whole), whole->len);
            damaged[position] = (uint8_t)byte;
            FOR_EACH_FIELD (field, value_document(damaged)) {
                assert_true(field.value.data + field.value.size < damaged + whole->len);
            }
        }
    }
}

static void a_path_goes_through_documents_only(void **) {
    g_autoptr(bson_t) item = json("{'ab': 1, 'a': {'b': {'c': 2}, 'list': [{'c': 3}]}}");
    assert_json(value_at_path(value_of_bson(item), "a.b.c"), "2");
    assert_true(value_missing(value_at_path(value_of_bson(item), "a.list.0")));
    assert_true(value_missing(value_at_path(value_of_bson(item), "ab.c")));
    assert_true(value_missing(value_at_path(value_of_bson(item), "a.c")));
}

static void whole_numbers_are_read_from_several_types(void **) {
    g_autoptr(bson_t) item =
        json("{'int': -7, 'long': 5000000000, 'double': -2.9, 'huge': 1e300, 'text': '4',"
             " 'date': {'$date': '1970-01-01T00:00:01Z'}}");
    Value fields = value_of_bson(item);
    assert_int_equal(value_integer(value_field(fields, "int")), -7);
    assert_int_equal(value_integer(value_field(fields, "long")), 5000000000);
    assert_int_equal(value_integer(value_field(fields, "double")), -2);
    assert_int_equal(value_integer(value_field(fields, "date")), 1000);
    assert_int_equal(value_integer(value_field(fields, "huge")), 0);
    assert_int_equal(value_integer(value_field(fields, "text")), 0);
}

static void identical_values_have_the_same_type(void **) {
    g_autoptr(bson_t) item = json("{'a': {'$numberLong': '0'}, 'b': {'$numberLong': '0'}, 'c': 0.0}");
    Value fields = value_of_bson(item);
    assert_true(value_identical(value_field(fields, "a"), value_field(fields, "b")));
    assert_false(value_identical(value_field(fields, "a"), value_field(fields, "c")));
}

static void an_excerpt_is_cut_between_characters(void **) {
    g_autoptr(GString) text = g_string_new("");
    for (int count = 0; count < 300; count++) {
        g_string_append(text, "é");
    }
    g_autoptr(bson_t) item = json("{'a': '%s'}", text->str);
    g_autofree char *excerpt = value_excerpt(value_field(value_of_bson(item), "a"));
    assert_true(g_str_has_suffix(excerpt, "é..."));
    assert_int_equal(g_utf8_strlen(excerpt, -1), 203);
}

static void a_buffer_builds_nested_documents_and_skips_missing_values(void **) {
    g_autoptr(bson_t) expected = json("{'inner': {'0': null, '4294967295': null}}");
    g_auto(Buffer) buffer = {};
    size_t outer = buffer_open_document(&buffer);
    buffer_append_field(&buffer, "gone", 4, (Value){});
    buffer_append_name(&buffer, BSON_TYPE_DOCUMENT, "inner", 5);
    size_t inner = buffer_open_document(&buffer);
    buffer_append_index(&buffer, BSON_TYPE_NULL, 0);
    buffer_append_index(&buffer, BSON_TYPE_NULL, UINT32_MAX);
    buffer_close_document(&buffer, inner);
    assert_true(value_identical(buffer_close_document(&buffer, outer), value_of_bson(expected)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_walk_finds_the_fields_that_libbson_finds),
        cmocka_unit_test(the_walk_stays_inside_damaged_bytes),
        cmocka_unit_test(a_path_goes_through_documents_only),
        cmocka_unit_test(whole_numbers_are_read_from_several_types),
        cmocka_unit_test(identical_values_have_the_same_type),
        cmocka_unit_test(an_excerpt_is_cut_between_characters),
        cmocka_unit_test(a_buffer_builds_nested_documents_and_skips_missing_values),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
