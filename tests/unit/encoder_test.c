#include "shared/file/decoder.h"
#include "shared/file/encoder.h"
#include "tests/support/testing.h"

#include <float.h>
#include <math.h>
#include <zlib.h>

static const char ONE_COLUMN[] = "{'file': 'a.csv', 'fields': ['v']}";
static const char ONE_TSV_COLUMN[] = "{'file': 'a.tsv', 'fields': ['v']}";

typedef struct {
    bson_t *write;
    FileOutput output;
    Encoder *encoder;
} Rig;

static Rig *rig_new(const char *write) {
    Rig *rig = g_new0(Rig, 1);
    rig->write = json("%s", write);
    Error error = {};
    file_output_read(value_of_bson(rig->write), &rig->output, &error);
    assert_string_equal(error.message, "");
    rig->encoder = encoder_new(&rig->output);
    return rig;
}

static void rig_destroy(Rig *rig) {
    encoder_destroy(rig->encoder);
    bson_destroy(rig->write);
    g_free(rig);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_destroy)

// These take the document over.
static char *record_of(Rig *rig, bson_t *document) {
    Buffer text = {};
    Error error = {};
    encoder_add(rig->encoder, value_of_bson(document), &text, &error);
    assert_string_equal(error.message, "");
    assert_int_equal(text.data[text.size - 1], '\n');
    text.data[text.size - 1] = 0;
    bson_destroy(document);
    return (char *)text.data;
}

static void assert_record(Rig *rig, bson_t *document, const char *expected) {
    g_autofree char *record = record_of(rig, document);
    assert_string_equal(record, expected);
}

static void assert_rejected(const char *write, bson_t *document, const char *part) {
    g_autoptr(Rig) rig = rig_new(write);
    g_auto(Buffer) text = {};
    buffer_append(&text, "kept", 4);
    Error error = {};
    assert_false(encoder_add(rig->encoder, value_of_bson(document), &text, &error));
    assert_int_equal(error.kind, ERROR_ITEM);
    assert_contains(error.message, part);
    assert_int_equal(text.size, 4);
    bson_destroy(document);
}

static void assert_texts(const char *write, const char *const cases[][2], size_t count) {
    g_autoptr(Rig) rig = rig_new(write);
    for (size_t i = 0; i < count; i++) {
        assert_record(rig, BCON_NEW("v", cases[i][0]), cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

static void assert_opening(const char *write, const char *expected) {
    g_autoptr(Rig) rig = rig_new(write);
    g_autoptr(GBytes) opening = encoder_opening(rig->encoder);
    assert_int_equal(g_bytes_get_size(opening), strlen(expected));
    assert_memory_equal(g_bytes_get_data(opening, nullptr), expected, strlen(expected));
}

static void text_is_quoted_only_where_a_reader_needs_it(void **) {
    static const char *const CSV[][2] = {
        {"Zoë 서울 a;b"},
        {"a,b", "\"a,b\""},
        {"5\" \"x\"", "\"5\"\" \"\"x\"\"\""},
        {"a\r\nb", "\"a\r\nb\""},
        {" a", "\" a\""},
        {"a\u00A0", "\"a\u00A0\""},
        {"", "\"\""},
        {"a\rb", "\"a\rb\""},
    };
    static const char *const TSV[][2] = {
        {" 5\" disk, -2 "}, {"a\tb", "\"a\tb\""}, {"\"a\"", "\"\"\"a\"\"\""}, {"a,=b", "\"a,=b\""}};
    static const char *const SEMICOLONS[][2] = {{"1,5"}, {"a;b", "\"a;b\""}, {"a,=b", "\"a,=b\""}};
    assert_texts(ONE_COLUMN, CSV, G_N_ELEMENTS(CSV));
    assert_texts(ONE_TSV_COLUMN, TSV, G_N_ELEMENTS(TSV));
    assert_texts("{'file': 'a.csv', 'fields': ['v'], 'delimiter': ';'}", SEMICOLONS,
                 G_N_ELEMENTS(SEMICOLONS));
}

static void formulas_stay_text_and_negative_numbers_stay_numbers(void **) {
    static const char *const CASES[][2] = {
        {"=1+1", "'=1+1"},
        {"+49 30", "'+49 30"},
        {"@SUM(A1)", "'@SUM(A1)"},
        {"-2+3", "'-2+3"},
        {"-", "'-"},
        {"-.", "'-."},
        {"-1e", "'-1e"},
        {"-1e+", "'-1e+"},
        {"-E1", "'-E1"},
        {"\tx", "\"'\tx\""},
        {"\rx", "\"'\rx\""},
        {"  =1", "\"'  =1\""},
        {"\n\u3000=1", "\"'\n\u3000=1\""},
        {"＝1", "'＝1"},
        {"＋1", "'＋1"},
        {"－1", "'－1"},
        {"＠a", "'＠a"},
        {"=A(\"b\",1)", "\"'=A(\"\"b\"\",1)\""},
        {"a;=cmd", "\"a;=cmd\""},
        {"a\t\t @b", "\"a\t\t @b\""},
        {"-1.234,50", "\"-1.234,50\""},
        {"-12.5"},
        {"-.5"},
        {"-1e-3"},
        {"a=b@c-d"},
    };
    assert_texts(ONE_COLUMN, CASES, G_N_ELEMENTS(CASES));
    assert_opening("{'file': 'a.csv', 'fields': ['=a', 'b,c']}", "'=a,\"b,c\"\n");
}

static void each_type_has_its_spelling(void **) {
    static const char *const CASES[][2] = {
        {"null", "\"\""},
        {"true", "true"},
        {"false", "false"},
        {"-7", "-7"},
        {"{'$numberLong': '-9223372036854775808'}", "-9223372036854775808"},
        {"5.0", "5.0"},
        {"-1.5e22", "-15000000000000000000000"},
        {"1.25e-9", "0.00000000125"},
        {"{'$numberDouble': '-Infinity'}", "-Infinity"},
        {"{'$numberDecimal': '-12.50'}", "-12.50"},
        {"{'$numberDecimal': '1.20E+5'}", "120000"},
        {"{'$numberDecimal': '-1.20E-8'}", "-0.0000000120"},
        {"{'$numberDecimal': '0E+3'}", "0"},
        {"{'$numberDecimal': '0E-8'}", "0.00000000"},
        {"{'$numberDecimal': '1E+401'}", "1E+401"},
        {"{'$numberDecimal': 'NaN'}", "NaN"},
        {"{'$date': '2024-03-01T00:30:00Z'}", "2024-03-01T00:30:00.000Z"},
        {"{'$date': {'$numberLong': '253402300800000'}}", "'+010000-01-01T00:00:00.000Z"},
        {"{'$oid': '65e1a2b3c4d5e6f708090a0b'}", "65e1a2b3c4d5e6f708090a0b"},
        {"{'a': [1, 'x']}", "\"{\"\"a\"\":[1,\"\"x\"\"]}\""},
        {"[]", "[]"},
        {"{'$minKey': 1}", "\"{\"\"$minKey\"\":1}\""},
    };
    g_autoptr(Rig) rig = rig_new(ONE_COLUMN);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_record(rig, json("{'v': %s}", CASES[i][0]), CASES[i][1]);
    }
}

static void doubles_of_every_size_are_plain_and_exact(void **) {
    g_autoptr(Rig) rig = rig_new(ONE_COLUMN);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent <= DBL_MAX_EXP; exponent++) {
        double real = ldexp(g_rand_double_range(random, -1, 1), exponent);
        g_autofree char *cell = record_of(rig, BCON_NEW("v", BCON_DOUBLE(real)));
        assert_int_equal(strspn(cell, "-.0123456789"), strlen(cell));
        assert_true(g_ascii_strtod(cell, nullptr) == real);
    }
}

static void fields_are_found_in_any_order_and_shape(void **) {
    g_autoptr(Rig) rig = rig_new("{'file': 'a.csv', 'fields': ['a', 'b.c', 'b.d.1', 'No.', 'e.0.f']}");
    assert_record(rig, json("{'a': 1, 'b': {'c': 2, 'd': [0, 3]}, 'No.': 4, 'e': [{'f': 5}]}"), "1,2,3,4,5");
    assert_record(rig, json("{'x': 0, 'b': {'d': {'1': 3}}, 'a': 1}"), "1,,3,,");
    assert_record(rig, json("{'a': 1, 'a': 9, 'b': 7, 'b.c': 2}"), "1,2,,,");
    assert_record(rig, json("{'a': 1, 'b': [{'c': 2}], 'e': []}"), "1,,,,");
}

static void a_file_opens_with_its_header(void **) {
    assert_opening("{'file': 'a.tsv', 'fields': ['a', 'b.c']}", "a\tb.c\n");
    assert_opening("{'file': 'a', 'format': 'csv', 'fields': ['a'], 'byte_order_mark': true}", "\uFEFFa\n");
    assert_opening("{'file': 'a.jsonl'}", "");
}

static void documents_are_written_whole(void **) {
    g_autoptr(Rig) lines = rig_new("{'file': 'a.jsonl'}");
    assert_record(lines, json("{'a': '=1', 'b': {}}"), "{\"a\":\"=1\",\"b\":{}}");
    g_autoptr(Rig) dump = rig_new("{'file': 'a.bson'}");
    g_autoptr(bson_t) document = BCON_NEW("v", "\xFF");
    g_auto(Buffer) text = {};
    assert_true(encoder_add(dump->encoder, value_of_bson(document), &text, &(Error){}));
    assert_int_equal(text.size, document->len);
    assert_memory_equal(text.data, bson_get_data(document), document->len);
}

static void a_record_that_the_format_cannot_hold_leaves_no_trace(void **) {
    assert_rejected(ONE_COLUMN, BCON_NEW("v", "é\xC3"), "field `v`: its text is not UTF-8");
    assert_rejected(ONE_COLUMN, BCON_NEW("v", "[", "\xFF", "]"), "UTF-8");
    assert_rejected("{'file': 'a.jsonl'}", BCON_NEW("v", "\xED\xA0\x80"), "UTF-8");
    g_autofree char *controls = g_strnfill(MAX_RECORD_BYTES / strlen("\\u0001"), 1);
    assert_rejected("{'file': 'a.jsonl'}", BCON_NEW("v", controls), "24 MiB");
    assert_rejected(ONE_COLUMN, BCON_NEW("v", "[", controls, "]"), "24 MiB");
    g_autofree char *letters = g_strnfill(MAX_DOCUMENT_BYTES, 'a');
    assert_rejected("{'file': 'a.bson'}", BCON_NEW("v", letters), "16 MiB");
}

static void each_gzipped_piece_is_a_whole_member_with_no_time(void **) {
    g_autoptr(Rig) rig = rig_new("{'file': 'a.bson.gz'}");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static uint8_t noise[200'000];
    static uint8_t unpacked[sizeof noise];
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (uint8_t)g_rand_int(random);
    }
    for (size_t size = 0; size <= sizeof noise; size += sizeof noise / 2) {
        Buffer text = {};
        buffer_append(&text, noise, size);
        g_autoptr(GBytes) piece = encoder_seal(rig->encoder, &text);
        assert_int_equal(text.capacity, 0);
        z_stream stream = {.next_in = (uint8_t *)g_bytes_get_data(piece, nullptr),
                           .avail_in = (uInt)g_bytes_get_size(piece),
                           .next_out = unpacked,
                           .avail_out = sizeof unpacked};
        assert_int_equal(read_uint32(stream.next_in + 4), 0);
        assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
        assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
        assert_int_equal(stream.avail_in, 0);
        assert_int_equal(stream.total_out, size);
        assert_memory_equal(unpacked, noise, size);
        inflateEnd(&stream);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_quoted_only_where_a_reader_needs_it),
        cmocka_unit_test(formulas_stay_text_and_negative_numbers_stay_numbers),
        cmocka_unit_test(each_type_has_its_spelling),
        cmocka_unit_test(doubles_of_every_size_are_plain_and_exact),
        cmocka_unit_test(fields_are_found_in_any_order_and_shape),
        cmocka_unit_test(a_file_opens_with_its_header),
        cmocka_unit_test(documents_are_written_whole),
        cmocka_unit_test(a_record_that_the_format_cannot_hold_leaves_no_trace),
        cmocka_unit_test(each_gzipped_piece_is_a_whole_member_with_no_time),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
