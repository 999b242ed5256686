// Which files a step reads, and which it refuses.
#include "tests/support/slabs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// {a: true}
#define DOCUMENT "\t\0\0\0\ba\0\1\0"

static void assert_matches(Shelf *shelf, const char *pattern, const char *expected) {
    g_autofree char *fields = g_strdup_printf("'file': '%s', 'format': 'csv'", pattern);
    shelf_choose(shelf, fields);
    g_auto(GStrv) names = input_match(&shelf->input, shelf->folder, &shelf->error);
    g_autofree char *joined = names ? g_strjoinv(" ", names) : g_strdup(shelf->error.message);
    assert_string_equal(joined, expected);
}

static void put_each(const Shelf *shelf, const char *names) {
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++) {
        shelf_put_text(shelf, *name, "n\n1\n");
    }
}

static void wildcards_match_visible_files_in_the_order_of_their_bytes(void **state) {
    Shelf *shelf = *state;
    put_each(shelf,
             "b.csv é.csv B.csv 10.csv 9.csv .hidden.csv folder.csv/x.csv two/x.csv two-b/x.csv a.txt");
    assert_matches(shelf, "*.csv", "10.csv 9.csv B.csv b.csv é.csv");
    assert_matches(shelf, "?.csv", "9.csv B.csv b.csv é.csv");
    assert_matches(shelf, "*/x.csv", "folder.csv/x.csv two-b/x.csv two/x.csv");
    assert_matches(shelf, "./two/../a.*", "./two/../a.txt");
    assert_matches(shelf, ".hidden.csv", ".hidden.csv");
    g_autofree char *absolute = g_strconcat(shelf->folder, "/a.*", nullptr);
    g_autofree char *found = g_strconcat(shelf->folder, "/a.txt", nullptr);
    assert_matches(shelf, absolute, found);

    shelf_survey(shelf, "'file': 'two*/*.csv'");
    assert_int_equal(shelf->contexts->len, 2);
    Value second = value_of_bson(shelf->contexts->pdata[1]);
    assert_string_equal(value_text(value_field(second, "name")), "two/x.csv");
    assert_int_equal(value_integer(value_field(second, "number")), 1);
}

static void a_literal_name_wins_and_brackets_mean_nothing(void **state) {
    put_each(*state, "why?.csv whys.csv a[1].csv a1.csv");
    assert_matches(*state, "why?.csv", "why?.csv");
    assert_matches(*state, "a[1]*", "a[1].csv");
}

static void what_is_no_readable_file_is_named(void **state) {
    Shelf *shelf = *state;
    put_each(shelf, "folder.csv/a.csv latin/caf\xE9.csv");
    g_autofree char *pipe = g_strconcat(shelf->folder, "/pipe.csv", nullptr);
    g_autofree char *link = g_strconcat(shelf->folder, "/link.csv", nullptr);
    assert_int_equal(mkfifo(pipe, 0600) | symlink("nowhere", link), 0);
    assert_unreadable(shelf, "'file': 'absent.csv'", "there is no file `");
    assert_unreadable(shelf, "'file': 'absent/*.csv'", "no file matches `");
    assert_unreadable(shelf, "'file': 'folder.csv'", "folder.csv: this is a folder");
    assert_unreadable(shelf, "'file': 'pipe.csv'", "cannot be read again to resume");
    assert_unreadable(shelf, "'file': 'l*.csv'", "link.csv: cannot read it: No such file");
    assert_unreadable(shelf, "'file': 'latin/*.csv'", "is not UTF-8; rename it");
}

static void other_content_is_refused_with_its_cause(void **state) {
#define CASE(bytes, fields, part)                                                                            \
    {                                                                                                        \
        bytes, sizeof(bytes) - 1, "'file': 'a', " fields, part                                               \
    }
    static const struct {
        const char *bytes;
        size_t size;
        const char *fields;
        const char *part;
    } CASES[] = {
        CASE("PK\3\4\24\0", "'format': 'csv', 'encoding': 'latin1'", ".xlsx"),
        CASE("PK\3\4\24\0", "'format': 'bson'", "zip archive"),
        CASE("\xD0\xCF\x11\xE0\xA1\xB1", "'format': 'csv'", "Excel workbook"),
        CASE("\3757zXZ\0", "'format': 'jsonl'", "xz"),
        CASE("n\0a\0m\0e\0\n\0", "'format': 'csv'", "`encoding: UTF-16LE`"),
        CASE("\0n\0a\0m\0e\0\n", "'format': 'csv'", "`encoding: UTF-16BE`"),
        CASE("\0n\0a\0m\0e\0\n", "'format': 'csv', 'encoding': 'utf-16'", "as UTF-16LE or UTF-16BE"),
        CASE("name\nZoe\n", "'format': 'csv', 'encoding': 'utf-16le'", "this is not UTF-16"),
        CASE("\177ELF\2\1\1\0\0\0\0\0\0", "'format': 'csv'", "binary data"),
        CASE(DOCUMENT, "'format': 'json'", "`format: bson`"),
        CASE("{\"a\": 1}\n", "'format': 'bson'", "a: this is not BSON"),
        CASE("\x6D\xE2\x99\x81" DOCUMENT, "'format': 'bson'", "mongodump --archive"),
        CASE(DOCUMENT "\t\0\0\0\ba", "'format': 'bson'", "a, record 2: the file ends within this document"),
        CASE(DOCUMENT "\t", "'format': 'bson'", "a, record 2: the file ends within this document"),
        CASE(DOCUMENT "\0\0\0\0" DOCUMENT, "'format': 'bson'",
             "a, record 2: the document's length is impossible"),
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        shelf_put(*state, "a", CASES[index].bytes, CASES[index].size);
        assert_unreadable(*state, CASES[index].fields, CASES[index].part);
    }
}

static void a_damaged_document_of_sound_length_is_a_bad_record(void **state) {
    shelf_put_text(*state, "a.bson", DOCUMENT "\t\0\0\0\ba\0\2\0" DOCUMENT);
    g_autofree char *listing = shelf_list(*state, "'file': 'a.bson'");
    assert_contains(listing, "a.bson, record 2: the document is damaged");
    assert_contains(listing, "\"record\" : 2, \"text\" : { \"$binary\" : { \"base64\" : \"CQAAAAhhAAIA\"");
    assert_contains(listing, "a.bson, record 3: good");
}

static void the_dump_of_an_empty_collection_has_no_records(void **state) {
    shelf_put_text(*state, "a.bson", "");
    g_autofree char *listing = shelf_list(*state, "'file': 'a.bson'");
    assert_string_equal(listing, "");
}

static void a_document_whose_length_looks_like_gzip_is_read(void **state) {
    g_autofree char *filling = g_strnfill(0x088B1F - 13, 'x');
    g_autoptr(bson_t) document = BCON_NEW("a", BCON_UTF8(filling));
    assert_memory_equal(bson_get_data(document), "\x1F\x8B\x08", 3);
    shelf_put(*state, "a.bson", bson_get_data(document), document->len);
    g_autofree char *listing = shelf_list(*state, "'file': 'a.bson'");
    assert_contains(listing, "a.bson, record 1: good");
}

static void gzip_that_is_cut_or_damaged_anywhere_fails(void **state) {
    g_autoptr(GString) packed = g_string_new("");
    gzip_append(packed, "n\n1\n", 4);
    size_t second = packed->len;
    gzip_append(packed, "2\n", 2);
    for (size_t size = 0; size < packed->len; size++) {
        shelf_put(*state, "a.csv.gz", packed->str, size);
        if (size != second) {
            assert_unreadable(*state, "'file': 'a.csv.gz'", "a.csv.gz: the gzip data is cut short");
        }
    }
    // The first member's data and checksum, the second's header, and its length.
    const size_t places[] = {11, second - 5, second, packed->len - 1};
    for (size_t index = 0; index < G_N_ELEMENTS(places); index++) {
        packed->str[places[index]] ^= 1;
        shelf_put(*state, "a.csv.gz", packed->str, packed->len);
        assert_unreadable(*state, "'file': 'a.csv.gz'", "the gzip data is damaged");
        packed->str[places[index]] ^= 1;
    }
}

static GString *many_rows(void) {
    GString *text = g_string_new("n\n");
    while (text->len < 1'200'000) {
        g_string_append(text, "a row that is long enough to fill the file soon\n");
    }
    return text;
}

static void damage_past_the_head_of_gzip_is_found_before_any_record_is_read(void **state) {
    Shelf *shelf = *state;
    g_autoptr(GString) text = many_rows();
    g_autoptr(GString) packed = g_string_new("");
    gzip_append(packed, text->str, text->len);
    shelf_put(shelf, "a.csv.gz", packed->str, packed->len - 1);
    assert_unreadable(shelf, "'file': 'a.csv.gz'", "cut short");
    assert_true(shelf->contexts == nullptr);
}

static void set_time(const Shelf *shelf, time_t seconds) {
    g_autofree char *path = g_strconcat(shelf->folder, "/a.csv", nullptr);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{seconds, 0}, {seconds, 0}}, 0), 0);
}

static bool opens(Shelf *shelf, Value context) {
    g_autoptr(Input) input = input_open(&shelf->input, shelf->folder, context,
                                        (Range){POSITION_OPEN, POSITION_OPEN}, &shelf->error);
    return input != nullptr;
}

static void only_other_bytes_make_a_file_a_changed_one(void **state) {
    Shelf *shelf = *state;
    shelf_put_text(shelf, "a.csv", "n\n1\n");
    set_time(shelf, 1000);
    Value context = shelf_survey(shelf, "'file': 'a.csv'");
    set_time(shelf, 2000);
    assert_true(input_check_unchanged(shelf->folder, context, &shelf->error));
    assert_true(opens(shelf, context));

    shelf_put_text(shelf, "a.csv", "n\n2\n");
    assert_false(opens(shelf, context));
    set_time(shelf, 1000);
    assert_false(input_check_unchanged(shelf->folder, context, &shelf->error));
    assert_int_equal(shelf->error.kind, ERROR_USAGE);
    assert_contains(shelf->error.message, "a.csv: the file has changed");

    shelf_put_text(shelf, "a.csv", "n\n1\n2\n");
    assert_false(input_check_unchanged(shelf->folder, context, &shelf->error));
    assert_contains(shelf->error.message, "it had 4 bytes and has 6");
}

static void a_file_that_changes_while_it_is_read_fails(void **state) {
    Shelf *shelf = *state;
    g_autoptr(GString) text = many_rows();
    shelf_put(shelf, "a.csv", text->str, text->len);
    set_time(shelf, 1000);
    Value context = shelf_survey(shelf, "'file': 'a.csv'");
    g_autoptr(Input) input = input_open(&shelf->input, shelf->folder, context,
                                        (Range){POSITION_OPEN, POSITION_OPEN}, &shelf->error);
    g_autoptr(bson_t) at = bson_new();
    g_autoptr(GString) listing = g_string_new("");
    assert_true(shelf_take(shelf, input, &at, text->len / 100, 0, listing));
    assert_in_range((int)(input_progress(input) * 1000), 9, 10);
    text->str[text->len - 2] = 'N';
    shelf_put(shelf, "a.csv", text->str, text->len);
    assert_false(shelf_take(shelf, input, &at, text->len, 0, listing));
    assert_contains(shelf->error.message, "while it was being read");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHELF_TEST(wildcards_match_visible_files_in_the_order_of_their_bytes),
        SHELF_TEST(a_literal_name_wins_and_brackets_mean_nothing),
        SHELF_TEST(what_is_no_readable_file_is_named),
        SHELF_TEST(other_content_is_refused_with_its_cause),
        SHELF_TEST(a_damaged_document_of_sound_length_is_a_bad_record),
        SHELF_TEST(the_dump_of_an_empty_collection_has_no_records),
        SHELF_TEST(a_document_whose_length_looks_like_gzip_is_read),
        SHELF_TEST(gzip_that_is_cut_or_damaged_anywhere_fails),
        SHELF_TEST(damage_past_the_head_of_gzip_is_found_before_any_record_is_read),
        SHELF_TEST(only_other_bytes_make_a_file_a_changed_one),
        SHELF_TEST(a_file_that_changes_while_it_is_read_fails),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
