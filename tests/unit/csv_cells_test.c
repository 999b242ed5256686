// Typed cells, and the agreement of cutting and parsing.
#include "shared/file/csv/numbers.h"
#include "shared/value/number_text.h"
#include "tests/support/csv_reading.h"
#include "tests/support/seeds.h"
#include "tests/support/testing.h"

// A cell, and its value or a part of what is wrong with it.
typedef const char *const Cases[][2];

static void assert_cells(const char *type, const char *settings, Cases cases, size_t count) {
    g_autofree char *all = g_strdup_printf("'types': {'v': '%s'}%s%s", type, *settings ? ", " : "", settings);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = g_strdup_printf("k,v\nk,\"%s\"\n", cases[i][0]);
        g_autofree char *outcome = g_strdup_printf("k='k' v=%s", cases[i][1]);
        if (*cases[i][1] == '!') {
            assert_csv_says(all, text, "bad 2:2 (`v`)");
            assert_csv_says(all, text, cases[i][1] + 1);
        } else {
            assert_csv(all, text, outcome);
        }
    }
}

#define ASSERT_CELLS(type, settings, ...)                                                                    \
    assert_cells(type, settings, (Cases){__VA_ARGS__}, G_N_ELEMENTS(((Cases){__VA_ARGS__})))

static void whole_numbers_are_exact_or_refused(void **) {
    ASSERT_CELLS(
        "int", "", {" 007 ", "int:7"}, {"+5", "int:5"}, {"\u22125", "int:-5"}, {"", "null"}, {" ", "null"},
        {"12.0", "int:12"}, {"-2147483648", "int:-2147483648"}, {"1,234,567", "int:1234567"},
        {"1\u00A0234", "int:1234"}, {"2147483648", "!make the column a long"}, {"1.5", "!not a whole"},
        {"1.2E+3", "!not a whole"}, {"1,234", "!`decimal_mark`"}, {"1.000", "!`decimal_mark`"},
        {"-", "!not a number"}, {"0x10", "!not a number"}, {"1 2", "!not a number"}, {"NaN", "!not a whole"});
    ASSERT_CELLS("long", "", {"1", "long:1"}, {"-9223372036854775808", "long:-9223372036854775808"},
                 {"9223372036854775808", "!64 bits"});
}

static void fractions_keep_their_digits(void **) {
    ASSERT_CELLS("decimal", "", {"1.50", "decimal:1.50"}, {"-0.00", "decimal:-0.00"}, {".5", "decimal:0.5"},
                 {"1.234", "decimal:1.234"}, {"1,234.50", "decimal:1234.50"}, {"1.234,50", "decimal:1234.50"},
                 {"0,125", "decimal:0.125"}, {"1E+3", "decimal:1E+3"}, {"1,234", "!`decimal_mark"},
                 {"1.2345678901234567890123456789012345", "!34 digits"}, {"$5", "!not a number"},
                 {"1,23,4", "!not a number"}, {".", "!not a number"}, {"1e9999", "!does not fit"});
    ASSERT_CELLS("double", "", {"0.1", "double:0.1"}, {"1e-7", "double:1e-07"}, {"+Inf", "double:Infinity"},
                 {"NaN", "double:NaN"}, {"0.30000000000000004", "double:0.30000000000000004"},
                 {"1e999", "!range"});
    ASSERT_CELLS("decimal", "'decimal_mark': ','", {"1,234", "decimal:1.234"}, {"1.234", "decimal:1234"},
                 {"1.5", "!decimal comma"});
    ASSERT_CELLS("decimal", "'decimal_mark': '.'", {"1,234", "decimal:1234"}, {"1'234.5", "decimal:1234.5"},
                 {"1,5", "!decimal point"});
}

static void the_head_shows_the_decimal_mark(void **) {
    const char *typed = "'types': {'v': 'decimal'}";
    assert_csv(typed, "k;v\nk;1.234\nk;1.000,5\n", "k='k' v=decimal:1234\nk='k' v=decimal:1000.5");
    assert_csv(typed, "k;v\nk;1,234\nk;1,5\n", "k='k' v=decimal:1.234\nk='k' v=decimal:1.5");
    assert_csv_says(typed, "k;v\nk;1.234\nk;1,5\n", "bad 2:2 (`v`) `1.234` may have");
    assert_csv(typed, "k;v\nk;1.234\nk;1.5\n", "k='k' v=decimal:1.234\nk='k' v=decimal:1.5");
    assert_csv_says(typed, "k;v\nk;1.234\nk;5\n",
                    "bad 2:2 (`v`) `1.234` may have a decimal mark or a thousands");
    assert_csv_says(typed, "k;v\nk;1.5\nk;2.5\nk;1,5\n", "bad 4:2");
    assert_csv_says(typed, "k;v\nk;1.5\nk;2.5\nk;1,5\nk;1,234\n", "bad 5:2");
}

static void dates_that_have_one_meaning_need_no_format(void **) {
    const char *day = "2024-03-04T00:00:00Z";
    ASSERT_CELLS(
        "date", "", {"2024-03-04", day}, {"20240304", day}, {"2024/3/4", day}, {"2024.03.04", day},
        {"4 Mar 2024", day}, {"04-MAR-2024", day}, {"March 4, 2024", day}, {"2024년 3월 4일", day},
        {"2024-03-04 10:00", "2024-03-04T10:00:00Z"}, {"2024/03/04 9:05:01.5", "2024-03-04T09:05:01.500000Z"},
        {"2024-03-04T10:00:00.123+09:00", "2024-03-04T01:00:00.123000Z"},
        {"Mar 4, 2024 12:30 AM", "2024-03-04T00:30:00Z"}, {"4 Mar 1960 1:30 pm", "1960-03-04T13:30:00Z"},
        {"03/04/2024", "!set `date_format`"}, {"03/04/24", "!set `date_format`"},
        {"4-Mar-24", "!set `date_format`"}, {"2023-02-29", "!not a date"}, {"45355", "!count of days"},
        {"2024/03/04 25:00", "!not a date"});
}

static void a_format_and_a_zone_settle_the_others(void **) {
    ASSERT_CELLS("date", "'date_format': '%d/%m/%Y'", {"03/04/2024", "2024-04-03T00:00:00Z"},
                 {"3/4/2024 10:30", "2024-04-03T10:30:00Z"}, {"2024-03-04", "2024-03-04T00:00:00Z"},
                 {"03/04/24", "!does not match"}, {"04/13/2024", "!does not match"});
    ASSERT_CELLS("date", "'date_format': '%m/%d/%y %I:%M %p'", {"2/29/00 12:05 AM", "2000-02-29T00:05:00Z"},
                 {"3/4/69 1:05 pm", "1969-03-04T13:05:00Z"}, {"3/4/2024 1:05 PM", "!does not match"},
                 {"3/4/24 13:05 PM", "!does not match"});
    ASSERT_CELLS("date", "'date_format': '%Y-%d-%m'", {"2024-03-04", "2024-04-03T00:00:00Z"},
                 {"2024-03-25", "!does not match"});
    ASSERT_CELLS("date", "'timezone': 'Asia/Seoul'", {"2024-03-04", "2024-03-03T15:00:00Z"},
                 {"4 Mar 2024 09:00", "2024-03-04T00:00:00Z"},
                 {"2024-03-04T10:00:00Z", "2024-03-04T10:00:00Z"},
                 {"2024/03/04 10:00 +01:00", "2024-03-04T09:00:00Z"});
}

static void bools_and_object_ids_are_read(void **) {
    const char *id = "{ \"$oid\" : \"65e5a1b2c3d4e5f601234567\" }";
    ASSERT_CELLS("bool", "", {"TRUE", "true"}, {"False", "false"}, {"1", "true"}, {"no", "false"},
                 {"2", "!not a bool"});
    ASSERT_CELLS("objectId", "", {"65E5A1B2C3D4E5F601234567", id}, {"ObjectId(65e5a1b2c3d4e5f601234567)", id},
                 {"65e5a1b2c3d4e5f60123456g", "!not an ObjectId"});
    ASSERT_CELLS("string", "", {"ObjectId(65e5a1b2c3d4e5f601234567)", "'ObjectId(65e5a1b2c3d4e5f601234567)'"},
                 {"", "''"});
    assert_csv_says("", "_id\nObjectId(65e5a1b2c3d4e5f601234567)\n", id);
}

static void mongoimports_typed_headers_are_followed(void **) {
    assert_csv("", "a.b.int32(),c.int64(),d.double(),e.decimal(),f.boolean(),g.string()\n1,2,3,4,true,05\n",
               "a={b=int:1} c=long:2 d=double:3 e=decimal:4 f=true g='05'");
    assert_csv("",
               "a.date(02.01.2006 15:04),b.date_go(2006-01-02T15:04:05Z07:00)\n03.04.2024 "
               "10:30,2024-03-04T10:00:00+01:00\n",
               "a=2024-04-03T10:30:00Z b=2024-03-04T09:00:00Z");
    assert_csv("", "a.auto()\n5\n5000000000\n-0.5\n01234\n12345678901234567890\nx\n",
               "a=int:5\na=long:5000000000\na=double:-0.5\na='01234'\na='12345678901234567890'\na='x'");
    assert_csv_says("", "a.binary(hex)\nff\n", "give `a` a type in `types`");
    assert_csv("'types': {'a': 'date'}", "a.date_ms(yyyy-MM-dd)\n2024-03-04\n", "a=2024-03-04T00:00:00Z");
}

static void plain_numbers_get_the_bits_that_the_libraries_give(void **) {
    g_autoptr(GRand) random = g_rand_new_with_seed(oracle_seeds().first);
    for (int i = 0; i < 20'000; i++) {
        char text[40];
        int size = g_snprintf(text, sizeof text, "%d.%0*d", (int32_t)g_rand_int(random) / (1 << (i % 31)),
                              i % 10, g_rand_int_range(random, 0, 10 << (i % 25)));
        Span span = {text, (size_t)size};
        double real = 0;
        double expected_real = g_ascii_strtod(text, nullptr);
        assert_true(!csv_double(span, (Notation){'.', true}, &real));
        assert_memory_equal(&real, &expected_real, sizeof real);
        Decimal decimal = {};
        bson_decimal128_t expected = {};
        assert_true(!csv_decimal(span, (Notation){'.', true}, &decimal) &&
                    bson_decimal128_from_string(text, &expected));
        assert_true(decimal.w[0] == expected.low && decimal.w[1] == expected.high);
    }
}

typedef struct {
    GString *text;
    Mark base;
} Trace;

static void trace_mark(Trace *trace, Mark mark) {
    g_string_append_printf(trace->text, "\n%zu %" PRId64 " %" PRId64 " ", trace->base.offset + mark.offset,
                           trace->base.lines + mark.lines, trace->base.records + mark.records);
}

static void trace_good(void *context, Mark mark, Value document) {
    Trace *trace = context;
    bson_t view;
    assert_true(bson_init_static(&view, document.data, document.size) &&
                bson_validate(&view, BSON_VALIDATE_UTF8 | BSON_VALIDATE_UTF8_ALLOW_NULL, nullptr));
    trace_mark(trace, mark);
    g_string_append_len(trace->text, (const char *)document.data, document.size);
}

static void trace_bad(void *context, Mark mark, size_t size, int64_t line, const char *column,
                      const char *reason) {
    Trace *trace = context;
    trace_mark(trace, mark);
    g_string_append_printf(trace->text, "%zu %" PRId64 " %s %s", size, line, column, reason);
}

// With `random`, the bytes arrive in pieces and are cut at random.
static GString *trace_of(const FileInput *input, Value layout, const GString *bytes, GRand *random) {
    Trace trace = {g_string_new(nullptr), {}};
    for (size_t seen = 0; trace.base.offset < bytes->len;) {
        seen += random ? (size_t)g_rand_int_range(random, 1, 40) : bytes->len;
        seen = MIN(seen, bytes->len);
        size_t size = seen - trace.base.offset;
        g_autofree char *copy = g_memdup2(bytes->str + trace.base.offset, size);
        Mark end = CSV_DECODER.cut(layout, (Slab){copy, size, seen == bytes->len},
                                   random ? g_rand_int_range(random, 1, 4) : INT64_MAX);
        Mark failed_at = {};
        if (!CSV_DECODER.parse(input, layout,
                               (Slab){copy, end.offset, trace.base.offset + end.offset == bytes->len},
                               &(RecordSink){trace_good, trace_bad, &trace}, &failed_at, &(Error){})) {
            trace_mark(&trace, failed_at);
            return trace.text;
        }
        trace.base = (Mark){trace.base.offset + end.offset, trace.base.lines + end.lines,
                            trace.base.records + end.records};
    }
    trace_mark(&trace, (Mark){});
    return trace.text;
}

static GString *random_bytes(GRand *random) {
    static const char *const PIECES[] = {",",
                                         ",",
                                         "\n",
                                         "\n",
                                         "\r\n",
                                         "\r",
                                         "\"",
                                         "\"\"",
                                         " ",
                                         ";",
                                         "x",
                                         "1",
                                         "1.5",
                                         "é",
                                         "\xE9",
                                         "\"a,\nb\"",
                                         "a long run of plain text",
                                         "x,1\n",
                                         "\uFEFF"};
    GString *bytes = g_string_new(nullptr);
    for (int count = g_rand_int_range(random, 1, 60); count > 0; count--) {
        g_string_append(bytes, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
    }
    return bytes;
}

static void any_bytes_give_the_same_records_wherever_they_are_cut(void **) {
    static const char *const SETTINGS[] = {"'delimiter': ','", "'delimiter': ' '", "'quotes': false",
                                           "'types': {'b': 'int'}"};
    Seeds seeds = oracle_seeds();
    g_autoptr(GRand) random = g_rand_new_with_seed(seeds.first);
    for (uint32_t i = 0; i < seeds.count * 250; i++) {
        g_autoptr(bson_t) read = json("{'file': 'a.csv', 'columns': ['a.x', 'b'], %s}", SETTINGS[i % 4]);
        FileInput input = {};
        assert_true(file_input_read(value_of_bson(read), &input, &(Error){}));
        g_autoptr(bson_t) layout = CSV_DECODER.inspect(&input, (Slab){"", 0, true}, &(Mark){}, &(Error){});
        g_autoptr(GString) bytes = random_bytes(random);
        g_autoptr(GString) whole = trace_of(&input, value_of_bson(layout), bytes, nullptr);
        g_autoptr(GString) pieces = trace_of(&input, value_of_bson(layout), bytes, random);
        assert_true(g_string_equal(whole, pieces));
        // Whatever they hold, the same bytes as a header give records or a message.
        g_autofree char *outcome = csv_outcome("{'read': {'file': 'a.csv'}}", bytes->str, bytes->len);
        assert_true(g_utf8_validate(outcome, -1, nullptr) && !g_str_equal(outcome, "error"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_are_exact_or_refused),
        cmocka_unit_test(fractions_keep_their_digits),
        cmocka_unit_test(the_head_shows_the_decimal_mark),
        cmocka_unit_test(dates_that_have_one_meaning_need_no_format),
        cmocka_unit_test(a_format_and_a_zone_settle_the_others),
        cmocka_unit_test(bools_and_object_ids_are_read),
        cmocka_unit_test(mongoimports_typed_headers_are_followed),
        cmocka_unit_test(plain_numbers_get_the_bits_that_the_libraries_give),
        cmocka_unit_test(any_bytes_give_the_same_records_wherever_they_are_cut),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
