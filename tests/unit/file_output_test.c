#include "shared/step/file_output.h"
#include "tests/support/testing.h"

static void bad_settings_are_refused_with_their_remedy(void **) {
    static const char *const CASES[][2] = {
        {"'a.csv'", "`fields` is missing"},
        {"'a.csv', 'fields': []", "`fields` is empty"},
        {"'a.csv', 'fields': 'a,b'", "must be a list"},
        {"'a.csv', 'fields': ['a', 'a']", "`a` twice"},
        {"'a.csv', 'fields': ['$a']", "without `$`"},
        {"'a.csv', 'fields': ['']", "no field's name"},
        {"'a.csv', 'fields': ['a..b']", "no field's name"},
        {"'a.csv', 'fields': [2024]", "no field's name"},
        {"'a.csv', 'fields': ['a'], 'delimiter': '.'", "`delimiter` cannot be"},
        {"'a.csv', 'fields': ['a'], 'delimiter': ''", "`delimiter` cannot be"},
        {"'a.csv', 'feilds': ['a']", "did you mean `fields`"},
        {"'a.jsonl', 'fields': ['a']", "$project"},
        {"'a.bson', 'delimiter': ';'", "is for csv and tsv"},
        {"'a.json.gz'", ".jsonl"},
        {"'a.jsonl', 'collection': 'a.b'", "both a file and a collection"},
        {"'a.jsonl', 'mode': 'upsert'", "`mode` is for a collection"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(bson_t) write = json("{'file': %s}", CASES[i][0]);
        Error error = {};
        assert_false(file_output_read(value_of_bson(write), &(FileOutput){}, &error));
        assert_contains(error.message, CASES[i][1]);
        assert_in_range((const uint8_t *)error.at - bson_get_data(write), 0, write->len - 1);
    }
}

static void the_description_is_the_same_in_every_release(void **) {
    g_autoptr(bson_t) write =
        json("{'file': 'a.csv.gz', 'fields': ['a b', 'c'], 'delimiter': 'tab', 'byte_order_mark': true}");
    FileOutput output = {};
    assert_true(file_output_read(value_of_bson(write), &output, &(Error){}));
    g_autofree char *description = file_output_describe(&output);
    assert_string_equal(description, "csv gzip bom delimiter=9 3:a b 1:c");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_settings_are_refused_with_their_remedy),
        cmocka_unit_test(the_description_is_the_same_in_every_release),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
