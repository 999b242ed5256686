// Single documents to JSON and back, with libbson as the oracle.
#include "shared/file/json/parser.h"
#include "shared/file/json/scalars.h"
#include "shared/file/json/syntax.h"
#include "shared/file/json_text.h"
#include "tests/support/nesting.h"
#include "tests/support/random_values.h"
#include "tests/support/seeds.h"
#include "tests/support/testing.h"

#include <math.h>

// In all texts here, ' stands for ".
static Value parse(JsonParser *parser, const char *text) {
    // With no NUL after it, so that the sanitizer sees a read past the end.
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    g_autofree char *exact = g_memdup2(quoted, strlen(text));
    return json_parse(parser, exact, exact + strlen(text));
}

static void assert_reads(const char *text, const bson_t *expected) {
    g_auto(JsonParser) parser = {};
    if (!value_identical(parse(&parser, text), value_of_bson(expected))) {
        fail_msg("%s was misread (%s)", text, parser.reason);
    }
}

static void assert_refused(const char *text, const char *reason) {
    g_auto(JsonParser) parser = {};
    if (!value_missing(parse(&parser, text))) {
        fail_msg("%.200s was taken", text);
    }
    assert_contains(parser.reason, reason);
}

static char *written(Value value) {
    Buffer text = {};
    Error error = {};
    assert_true(json_text_append(&text, value, &error));
    buffer_append(&text, "", 1);
    return g_strdelimit((char *)text.data, "\"", '\'');
}

static void assert_unwritable(const bson_t *document, const char *reason) {
    g_auto(Buffer) text = {};
    Error error = {};
    assert_false(json_text_append(&text, value_of_bson(document), &error));
    assert_int_equal(error.kind, ERROR_ITEM);
    assert_contains(error.message, reason);
}

static void every_type_is_read_and_written_as_libbson_understands_it(void **) {
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (int round = 0; round < 200; round++) {
            g_autoptr(GString) text = g_string_new("");
            random_document(random, text, 4, random_value);
            g_autoptr(bson_t) document = json("%s", text->str);
            assert_reads(text->str, document);
            g_autofree char *ours = written(value_of_bson(document));
            assert_reads(ours, document);
            g_autoptr(bson_t) theirs = json("%s", ours);
            assert_true(bson_equal(theirs, document));
        }
    }
}

static void values_have_one_spelling(void **) {
    static const char *const TEXTS[] = {
        "[1,-2147483648,2147483648,-9223372036854775808,{'$numberLong':'2147483647'}]",
        "[0.0,1.0,0.1,-2.5,0.30000000000000004,0.0000001,1e-08,100000000000000000000.0,1e+21,5e-324]",
        "[{'$numberDouble':'-0.0'},{'$numberDouble':'NaN'},{'$numberDouble':'-Infinity'}]",
        "[{'$numberDecimal':'-0.050'},{'$numberDecimal':'1E+3'},{'$numberDecimal':'1E-7'}]",
        "[{'$date':'1970-01-01T00:00:00Z'},{'$date':'9999-12-31T23:59:59.999Z'}]",
        "[{'$date':{'$numberLong':'-1'}},{'$date':{'$numberLong':'253402300800000'}}]",
        "['\\'\\\\/\\b\\f\\n\\r\\t\\u0000\\u001f é😀',true,false,null,{},[]]",
        "[{'$binary':{'base64':'AQI=','subType':'02'}},{'$binary':{'base64':'','subType':'80'}}]",
        "[{'$set':{'a':1}},{'$ref':'c','$id':1,'$db':'d'}]",
        "[{'$type':'string'},{'$regex':'a','$options':'i'},{'':1,'$date':2}]",
    };
    for (size_t index = 0; index < G_N_ELEMENTS(TEXTS); index++) {
        g_auto(JsonParser) parser = {};
        g_autofree char *text = g_strdup_printf("{'a':%s}", TEXTS[index]);
        g_autofree char *again = written(value_field(parse(&parser, text), "a"));
        assert_string_equal(again, TEXTS[index]);
    }
}

static void other_spellings_are_read_with_their_types(void **) {
    static const char *const PAIRS[][2] = {
        {"-0", "0"},
        {"1E2", "100.0"},
        {"9223372036854775808", "{'$numberDecimal': '9223372036854775808'}"},
        {"-92233720368547758090", "{'$numberDecimal': '-92233720368547758090'}"},
        {"[NaN, -Infinity]", "[{'$numberDouble': 'NaN'}, {'$numberDouble': '-Infinity'}]"},
        {"'\\ud83d\\uDE00\\u00e9\\/'", "'😀é/'"},
        {"{'$date': '1970-01-01 00:00:01+00:00'}", "{'$date': '1970-01-01T00:00:01Z'}"},
        {"{'$date': 1500}", "{'$date': '1970-01-01T00:00:01.500Z'}"},
        {"{'$date': '1970-01-01T09:00:01.5+0900'}", "{'$date': '1970-01-01T00:00:01.500Z'}"},
        {"{'$date': '1969-12-31T23:59:59.999999Z'}", "{'$date': {'$numberLong': '-1'}}"},
        {"{'$binary': 'AQI=', '$type': '2'}", "{'$binary': {'base64': 'AQI=', 'subType': '02'}}"},
        {"{'$type': '00', '$binary': 'AQ=='}", "{'$binary': {'base64': 'AQ==', 'subType': '00'}}"},
        {"{'$scope': {}, '$code': 'a'}", "{'$code': 'a', '$scope': {}}"},
        {"{'$uuid': '00112233-4455-6677-8899-aabbccddeeff'}",
         "{'$binary': {'base64': 'ABEiM0RVZneImaq7zN3u/w==', 'subType': '04'}}"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(PAIRS); index++) {
        g_autofree char *text = g_strdup_printf("{'a': %s}", PAIRS[index][0]);
        g_autoptr(bson_t) expected = json("{'a': %s}", PAIRS[index][1]);
        assert_reads(text, expected);
    }
}

static void a_fault_is_named(void **) {
    static const char *const CASES[][2] = {
        {"'\xe9t\xe9'", "0xE9 is not UTF-8"},
        {"'\xed\xa0\x80'", "not UTF-8"},
        {"'\\ud83d'", "`\\ud83d` is half of a surrogate pair"},
        {"'\\ude00\\ud83d'", "half of a surrogate pair"},
        {"'C:\\dir'", "no escape"},
        {"'\t'", "raw control character"},
        {"'open", "quote is not closed"},
        {"{'b\\u0000': 1}", "cannot hold a NUL"},
        {"{'b': 1, 'c': 2, '\\u0062': 3}", "two fields named `b`"},
        {"[1,]", "no comma before this `]`"},
        {"1, ", "no comma before this `}`"},
        {"1 // one", "no comments"},
        {"'b' 1", "expected `,` or `}`, not `1`"},
        {"{b: 1}", "name in double quotes"},
        {"ObjectId('0')", "mongosh"},
        {"1.", "expected a digit"},
        {"012", "cannot start with 0"},
        {"1e999", "too large"},
        {"12345678901234567890123456789012345", "no type holds all digits"},
        {"{'$numberDecimal': '1.2345678901234567890123456789012345'}", "up to 34 digits"},
        {"{'$numberInt': '2147483648'}", "within 32 bits"},
        {"{'$numberLong': '9223372036854775808'}", "within 64 bits"},
        {"{'$oid': '00112233445566778899aabg'}", "24 hexadecimal digits"},
        {"{'$date': '2023-02-29T00:00:00Z'}", "a real date"},
        {"{'$date': '2024-03-01T09:30:00.000'}", "a zone"},
        {"{'$date': 1, 'b': 1}", "$date"},
        {"{'$binary': {'base64': 'A?==', 'subType': '00'}}", "base64"},
        {"{'$timestamp': {'t': -1, 'i': 1}}", "$timestamp"},
        {"1} {", "the record to end"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        g_autofree char *text = g_strdup_printf("{'a': %s}", CASES[index][0]);
        assert_refused(text, CASES[index][1]);
    }
    assert_refused("{'$date': 1}", "a single date, not a document");
}

static char *nested_text(size_t arrays, const char *inside) {
    g_autofree char *opening = g_strnfill(arrays, '[');
    g_autofree char *closing = g_strnfill(arrays, ']');
    return g_strdup_printf("{'a':%s%s%s}", opening, inside, closing);
}

static void the_limits_are_the_servers(void **) {
    g_auto(JsonParser) parser = {};
    g_autofree char *deepest =
        nested_text(MAX_JSON_LEVELS - 1, "{'$binary':{'base64':'','subType':'00'}},{}");
    g_autofree char *again = written(parse(&parser, deepest));
    assert_string_equal(again, deepest);
    g_autofree char *deeper = nested_text(MAX_JSON_LEVELS - 1, "[1]");
    assert_refused(deeper, "more than 180 levels");
    g_autofree char *endless = nested_text(1'000'000, "");
    assert_refused(endless, "more than 180 levels");
    g_autoptr(bson_t) stored = deeply_nested(BSON_TYPE_ARRAY, MAX_JSON_LEVELS + 1);
    assert_unwritable(stored, "more than 180 levels");

    g_autofree char *filling = g_strnfill(MAX_DOCUMENT_BYTES - 13, 'x');
    g_autofree char *largest = g_strconcat("{'a':'", filling, "'}", nullptr);
    assert_int_equal(parse(&parser, largest).size, MAX_DOCUMENT_BYTES);
    g_autofree char *larger = g_strconcat("{'ab':'", filling, "'}", nullptr);
    assert_refused(larger, "more than 16 MiB");
}

static void what_would_come_back_changed_is_not_written(void **) {
    g_autoptr(bson_t) date = BCON_NEW("a", "[", "{", "$date", "2024-03-01T09:30:00Z", "}", "]");
    assert_unwritable(date, "field named `$date`");
    g_autoptr(bson_t) latin = BCON_NEW("a", "caf\xe9");
    assert_unwritable(latin, "not UTF-8");
}

// The digits from the first to the last that is not 0.
static char *significant(const char *text, size_t length) {
    GString *digits = g_string_new("");
    for (const char *at = text; at < text + length && *at != 'e'; at++) {
        g_string_append_len(digits, at, g_ascii_isdigit(*at) && (digits->len > 0 || *at != '0'));
    }
    while (g_str_has_suffix(digits->str, "0")) {
        g_string_truncate(digits, digits->len - 1);
    }
    return g_string_free(digits, false);
}

static void assert_shortest(double real) {
    char ours[SCALAR_TEXT_BYTES];
    char slow[NUMBER_TEXT_BYTES];
    Number number = number_of_double(real);
    size_t length = scalar_spell_double(real, ours);
    g_autofree char *our_digits = significant(ours, length);
    g_autofree char *slow_digits = significant(slow, number_spell(number_value(&number), slow));
    assert_string_equal(our_digits, slow_digits);
    g_auto(JsonParser) parser = {};
    g_autofree char *text = g_strdup_printf("{'a':%.*s}", (int)length, ours);
    assert_true(value_identical(value_field(parse(&parser, text), "a"), number_value(&number)));
}

static void doubles_come_back_from_the_fewest_digits(void **) {
    for (int exponent = -30; exponent < 80; exponent++) {
        for (int base = 2; base <= 10; base += 8) {
            double power = pow(base, exponent);
            assert_shortest(power);
            assert_shortest(nextafter(power, 0));
            assert_shortest(-nextafter(power, INFINITY));
        }
    }
    Seeds seeds = oracle_seeds();
    g_autoptr(GRand) random = g_rand_new_with_seed(seeds.first);
    for (uint32_t round = 0; round < seeds.count * 500; round++) {
        assert_shortest(ldexp(g_rand_double(random), g_rand_int_range(random, -30, 80)));
        assert_shortest(ldexp(g_rand_int(random), g_rand_int_range(random, -55, 30)));
        assert_shortest(g_rand_int(random) / pow(10, g_rand_int_range(random, 0, 16)));
    }
}

static void a_date_outside_four_digit_years_has_a_sign(void **) {
    char text[SCALAR_TEXT_BYTES];
    text[scalar_spell_date(-62'167'219'200'001, text)] = '\0';
    assert_string_equal(text, "-000001-12-31T23:59:59.999Z");
    text[scalar_spell_date(INT64_MAX, text)] = '\0';
    assert_string_equal(text, "+292278994-08-17T07:12:55.807Z");
}

static void a_decimal_with_an_oversized_coefficient_is_zero(void **) {
    const uint64_t words[] = {0, GUINT64_TO_LE(0xb041'ffff'ffff'ffff)};
    g_autofree char *text = written((Value){(const uint8_t *)words, sizeof words, BSON_TYPE_DECIMAL128});
    assert_string_equal(text, "{'$numberDecimal':'-0'}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_read_and_written_as_libbson_understands_it),
        cmocka_unit_test(values_have_one_spelling),
        cmocka_unit_test(other_spellings_are_read_with_their_types),
        cmocka_unit_test(a_fault_is_named),
        cmocka_unit_test(the_limits_are_the_servers),
        cmocka_unit_test(what_would_come_back_changed_is_not_written),
        cmocka_unit_test(doubles_come_back_from_the_fewest_digits),
        cmocka_unit_test(a_date_outside_four_digit_years_has_a_sign),
        cmocka_unit_test(a_decimal_with_an_oversized_coefficient_is_zero),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
