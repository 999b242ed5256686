// A file gives the same records, lines and ids however it is packed, cut and resumed.
#include "shared/file/records.h"
#include "tests/support/random_values.h"
#include "tests/support/slabs.h"

// Enough for several of the blocks in which text is converted.
constexpr int RECORDS = 1000;

static const char *const WORDS[] = {"plain", "Zoë", "한국어", "a, b", "𝄞 clef", "", "[{"};

static void add_csv(GRand *random, GString *text, int serial) {
    static const char *const ENDS[] = {"\n", "\r\n", "\n\n", "\n", ",surplus\n"};
    g_string_append_printf(
        text, "%s%d,\"%s%s\"%s", serial ? "" : "n,word\n", serial, RANDOM_PICK(random, WORDS),
        random_chance(random, 20) ? "\n\"\"and\"\" more" : " with enough to fill", RANDOM_PICK(random, ENDS));
}

static void add_json_line(GRand *random, GString *text, int serial) {
    static const char *const ENDS[] = {"}\n", "}\r\n", "}\n\n", "}\n", ", oops}\n"};
    g_string_append_printf(text, "{\"%s\": %d, \"word\": \"%s\"%s", serial % 3 ? "n" : "_id", serial,
                           RANDOM_PICK(random, WORDS), serial ? RANDOM_PICK(random, ENDS) : "}\n");
}

static void add_json_element(GRand *random, GString *text, int serial) {
    g_string_append_printf(text, "%s{\"n\": %d,\n \"words\": [\"%s\"]}%s", serial ? "," : "[\n", serial,
                           RANDOM_PICK(random, WORDS), serial == RECORDS - 1 ? "\n]\n" : "");
}

static void add_bson(GRand *random, GString *text, int serial) {
    g_autoptr(bson_t) document =
        json("{'%s': %d, 'word': '%s'}", serial % 3 ? "n" : "_id", serial, RANDOM_PICK(random, WORDS));
    g_string_append_len(text, (const char *)bson_get_data(document), document->len);
    if (random_chance(random, 5)) {
        text->str[text->len - 2] = 'x';
    }
}

static size_t random_size(GRand *random) {
    return (size_t)g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 0, 15));
}

static void read_range(Shelf *shelf, GRand *random, Input *input, Range range, GString *listing,
                       GPtrArray *ends) {
    g_autoptr(bson_t) at = value_to_bson(range.from);
    do {
        int64_t most_records = random_chance(random, 50) ? 0 : g_rand_int_range(random, 1, 40);
        if (!shelf_take(shelf, input, &at, random_size(random), most_records, listing)) {
            fail_msg("%s", shelf->error.message);
        }
        if (ends) {
            g_ptr_array_add(ends, bson_copy(at));
        }
    } while (!value_identical(value_of_bson(at), range.to));
}

// Three readers take turns at the ranges, so each meets holes. Some are opened afresh.
static void assert_same_however_cut(Shelf *shelf, GRand *random, const char *fields, const char *expected) {
    Value context = shelf_survey(shelf, fields);
    Range whole = {POSITION_OPEN, POSITION_OPEN};
    g_autoptr(GPtrArray) ends = document_list_new();
    g_autoptr(GString) listing = g_string_new("");
    g_autoptr(Input) input = input_open(&shelf->input, shelf->folder, context, whole, &shelf->error);
    read_range(shelf, random, input, whole, listing, ends);
    assert_string_equal(listing->str, expected);

    g_string_truncate(listing, 0);
    Input *readers[3] = {};
    Range range = whole;
    for (guint index = 0; index < ends->len; index++, range.from = range.to) {
        index = MIN(index + (index % 3), ends->len - 1);
        range.to = value_of_bson(ends->pdata[index]);
        Input **reader = &RANDOM_PICK(random, readers);
        if (*reader && random_chance(random, 80)) {
            assert_true(input_move_to(*reader, range, &shelf->error));
        } else {
            g_clear_pointer(reader, input_destroy);
            *reader = input_open(&shelf->input, shelf->folder, context, range, &shelf->error);
        }
        read_range(shelf, random, *reader, range, listing, nullptr);
    }
    for (size_t index = 0; index < G_N_ELEMENTS(readers); index++) {
        g_clear_pointer(&readers[index], input_destroy);
    }
    assert_string_equal(listing->str, expected);
}

static void put_in_members(const Shelf *shelf, GRand *random, const char *name, const char *bytes,
                           size_t size) {
    g_autoptr(GString) packed = g_string_new("");
    for (size_t offset = 0, part = 0; offset < size; offset += part) {
        part = random_size(random);
        part = MIN(part, size - offset);
        gzip_append(packed, bytes + offset, part);
    }
    gzip_append(packed, "", 0);
    shelf_put(shelf, name, packed->str, packed->len);
}

static void assert_same_however_stored(Shelf *shelf, const char *name,
                                       void (*add)(GRand *random, GString *text, int serial)) {
    static const struct {
        const char *encoding;
        bool marked;
    } FORMS[] = {{nullptr, false},   {"UTF-8", true},     {"UTF-16LE", true},
                 {"UTF-32BE", true}, {"UTF-16BE", false}, {"GB18030", false}};
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    g_autoptr(GString) text = g_string_new("");
    for (int serial = 0; serial < RECORDS; serial++) {
        add(random, text, serial);
    }
    shelf_put(shelf, name, text->str, text->len);
    g_autofree char *plain = g_strdup_printf("'file': '%s'", name);
    g_autofree char *expected = shelf_list(shelf, plain);
    g_auto(GStrv) lines = g_strsplit(expected ? expected : shelf->error.message, "\n", -1);
    assert_int_equal(g_strv_length(lines), RECORDS + 1);

    for (size_t form = 0; form < (add == add_bson ? 1 : G_N_ELEMENTS(FORMS)); form++) {
        const char *encoding = FORMS[form].encoding;
        g_autofree char *marked = g_strconcat(FORMS[form].marked ? "\uFEFF" : "", text->str, nullptr);
        size_t size = text->len;
        g_autofree char *bytes = encoding ? g_convert(marked, -1, encoding, "UTF-8", nullptr, &size, nullptr)
                                          : g_memdup2(text->str, size);
        // A mark outweighs the setting.
        g_autofree char *fields = encoding ? g_strdup_printf("%s, 'encoding': '%s'", plain,
                                                             FORMS[form].marked ? "latin1" : encoding)
                                           : g_strdup(plain);
        shelf_put(shelf, name, bytes, size);
        assert_same_however_cut(shelf, random, fields, expected);
        put_in_members(shelf, random, name, bytes, size);
        assert_same_however_cut(shelf, random, fields, expected);
    }
}

static void csv_is_the_same_however_stored(void **state) {
    assert_same_however_stored(*state, "a.csv", add_csv);
}

static void json_lines_are_the_same_however_stored(void **state) {
    assert_same_however_stored(*state, "a.jsonl", add_json_line);
}

static void a_json_array_is_the_same_however_stored(void **state) {
    assert_same_however_stored(*state, "a.json", add_json_element);
}

static void bson_is_the_same_however_stored(void **state) {
    assert_same_however_stored(*state, "a.bson", add_bson);
}

// Targets hold these ids, so a release that gave others would double what a resumed job had written.
static void ids_are_the_hash_of_seed_and_name_and_then_the_records_number(void **state) {
    shelf_put_text(*state, "a.jsonl", "{\"n\": 1}\n{\"n\": 2, \"_id\": 7}\n{}\n");
    g_autofree char *listing = shelf_list(*state, "'file': 'a.jsonl'");
    assert_string_equal(
        listing,
        "a.jsonl, line 1: good { \"_id\" : { \"$oid\" : \"5e6bbea95923120000000001\" }, \"n\" : 1 }\n"
        "a.jsonl, line 2: good { \"n\" : 2, \"_id\" : 7 }\n"
        "a.jsonl, line 3: good { \"_id\" : { \"$oid\" : \"5e6bbea95923120000000003\" } }\n");
}

static void a_bad_record_keeps_its_place_and_its_bytes(void **state) {
    shelf_put_text(*state, "a.csv", "note,n\nfine,1\n\"two\nlines\",x\n\xE9,3\n");
    g_autofree char *listing = shelf_list(*state, "'file': 'a.csv', 'types': {'n': 'int'}");
    assert_contains(listing, "a.csv, line 4, column 2 (`n`): ");
    assert_contains(listing, "\"file\" : \"a.csv\", \"line\" : 4, \"column\" : \"2 (`n`)\", "
                             "\"text\" : \"\\\"two\\nlines\\\",x");
    assert_contains(
        listing,
        "\"line\" : 5, \"column\" : \"1 (`note`)\", \"text\" : { \"$binary\" : { \"base64\" : \"6Swz");
}

static void bytes_that_do_not_convert_spoil_only_their_record(void **state) {
    shelf_put_text(*state, "a.csv", "word\ncaf\xE9\nno\x81ne\n\x80\n");
    g_autofree char *western = shelf_list(*state, "'file': 'a.csv', 'encoding': 'windows-1252'");
    assert_contains(western, "\"word\" : \"café\" }\na.csv, line 3, column 1");
    assert_contains(western, "\"word\" : \"€\"");

    // Half a surrogate pair, and half a character at the end.
    shelf_put_text(*state, "a.csv", "\xFF\xFEw\0\n\0\0\xD8\n\0\xE9\0\n\0\xE9\0\n\0y");
    g_autofree char *wide = shelf_list(*state, "'file': 'a.csv'");
    assert_contains(wide, "a.csv, line 2, column 1");
    assert_contains(wide, "\"w\" : \"é\" }\na.csv, line 5, column 1");
}

static void a_last_letter_that_awaits_an_accent_is_not_lost(void **state) {
    shelf_put_text(*state, "a.csv", "word\nviet");
    g_autofree char *listing = shelf_list(*state, "'file': 'a.csv', 'encoding': 'cp1258'");
    assert_contains(listing, "\"word\" : \"viet\"");
}

static void an_endless_record_fails_with_its_line(void **state) {
    g_autoptr(GString) text = g_string_new("word\nfine\n\"");
    size_t start = text->len;
    memset(g_string_set_size(text, MAX_RECORD_BYTES + 100)->str + start, 'x', MAX_RECORD_BYTES + 100 - start);
    shelf_put(*state, "a.csv", text->str, text->len);
    assert_unreadable(*state, "'file': 'a.csv'",
                      "a.csv, line 3: the record does not end within the limit of 24 MiB");
    assert_contains(((Shelf *)*state)->error.message, CSV_DECODER.endless_record);
}

static size_t first_slabs_documents(Shelf *shelf, size_t name_length) {
    g_autofree char *name = g_strnfill(name_length, 'n');
    g_autoptr(GString) text = g_string_new(name);
    for (int row = 0; row < 120'000; row++) {
        g_string_append(text, "\n1");
    }
    shelf_put(shelf, "a.csv", text->str, text->len);
    Value context = shelf_survey(shelf, "'file': 'a.csv'");
    Range range = {POSITION_OPEN, POSITION_OPEN};
    g_autoptr(Input) input = input_open(&shelf->input, shelf->folder, context, range, &shelf->error);
    g_autoptr(bson_t) end = nullptr;
    g_autoptr(GBytes) slab = input_take(input, 4 << 20, 0, &end, &shelf->error);
    assert_in_range(g_bytes_get_size(slab), 2, 2 * 100'000);
    range.to = value_of_bson(end);
    g_autoptr(Records) records = records_parse(&shelf->input, context, range, slab, "", &shelf->error);
    g_autoptr(GBytes) documents = records_documents(records);
    return g_bytes_get_size(documents);
}

static void tiny_rows_do_not_swell_a_slab_without_bound(void **state) {
    assert_in_range(first_slabs_documents(*state, 1), 1 << 20, 17 << 20);
    assert_in_range(first_slabs_documents(*state, 1000), 1 << 20, 17 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHELF_TEST(csv_is_the_same_however_stored),
        SHELF_TEST(json_lines_are_the_same_however_stored),
        SHELF_TEST(a_json_array_is_the_same_however_stored),
        SHELF_TEST(bson_is_the_same_however_stored),
        SHELF_TEST(ids_are_the_hash_of_seed_and_name_and_then_the_records_number),
        SHELF_TEST(a_bad_record_keeps_its_place_and_its_bytes),
        SHELF_TEST(bytes_that_do_not_convert_spoil_only_their_record),
        SHELF_TEST(a_last_letter_that_awaits_an_accent_is_not_lost),
        SHELF_TEST(an_endless_record_fails_with_its_line),
        SHELF_TEST(tiny_rows_do_not_swell_a_slab_without_bound),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
