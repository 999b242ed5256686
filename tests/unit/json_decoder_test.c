// Whole JSON files as records, however they are cut into slabs.
#include "shared/file/json_text.h"
#include "shared/file/mark.h"
#include "tests/support/random_values.h"
#include "tests/support/seeds.h"
#include "tests/support/testing.h"

typedef struct {
    GString *story;
    Mark start; // of the slab
    bool marked;
} Listener;

static void tell_place(Listener *listener, Mark mark, int64_t line) {
    mark = mark_plus(listener->start, mark);
    if (listener->marked) {
        g_string_append_printf(listener->story, "#%" PRId64 "@%zu ", mark.records, mark.offset);
    }
    g_string_append_printf(listener->story, "%" PRId64 " ", mark.lines + line + 1);
}

static void tell_good(void *context, Mark mark, Value document) {
    Listener *listener = context;
    g_auto(Buffer) text = {};
    assert_true(json_text_append(&text, document, &(Error){}));
    tell_place(listener, mark, 0);
    g_string_append_printf(listener->story, "%.*s; ", (int)text.size, (const char *)text.data);
}

static void tell_bad(void *context, Mark mark, size_t size, int64_t line, const char *column,
                     const char *reason) {
    Listener *listener = context;
    assert_true(g_utf8_validate(reason, -1, nullptr));
    tell_place(listener, mark, line);
    g_string_append_printf(listener->story, "bad at %s (%zu bytes); ", column, size);
}

// Cuts and parses as the reader and the workers do, from pieces of random sizes or from the whole file.
static void read_slabs(Listener *listener, Value layout, const char *file, GRand *random) {
    size_t size = strlen(file);
    for (size_t wanted = 0; listener->start.offset < size;) {
        size_t left = size - listener->start.offset;
        wanted += random ? (size_t)g_rand_int_range(random, 1, 40) : left;
        // Slabs are copies, so that the sanitizer sees a read past their ends.
        g_autofree char *seen = g_memdup2(file + listener->start.offset, MIN(wanted, left));
        Slab slab = {seen, MIN(wanted, left), wanted >= left + (random && g_rand_boolean(random))};
        int64_t most = random ? g_rand_int_range(random, 1, 4) : INT64_MAX;
        Mark end = JSON_DECODER.cut(layout, slab, most);
        assert_true(end.records <= most && (end.offset > 0 || !slab.last));
        if (end.offset == 0) {
            continue;
        }
        g_autofree char *sent = g_memdup2(seen, end.offset);
        slab = (Slab){sent, end.offset, slab.last && end.offset == left};
        Mark failed_at = {};
        Error error = {};
        if (!JSON_DECODER.parse(nullptr, layout, slab, &(RecordSink){tell_good, tell_bad, listener},
                                &failed_at, &error)) {
            tell_place(listener, failed_at, 0);
            g_string_append(listener->story, error.message);
            return;
        }
        listener->start = mark_plus(listener->start, end);
        wanted = 0;
    }
}

// The shape, then each record after its line. In both texts ' stands for ".
static char *story_of(const char *text, bool marked, GRand *random) {
    g_autofree char *file = g_strdelimit(g_strdup(text), "'", '"');
    Listener listener = {.marked = marked};
    Error error = {};
    g_autoptr(bson_t) layout =
        JSON_DECODER.inspect(nullptr, (Slab){file, strlen(file), true}, &listener.start, &error);
    if (!layout) {
        return g_strdup(error.message);
    }
    assert_true(value_integer(value_field(value_of_bson(layout), "has_id")));
    listener.story = g_string_new(value_text(value_field(value_of_bson(layout), "shape")));
    g_string_append(listener.story, ": ");
    read_slabs(&listener, value_of_bson(layout), file, random);
    return g_strchomp(g_strdelimit(g_string_free(listener.story, false), "\"", '\''));
}

static void assert_story(const char *file, const char *expected) {
    g_autofree char *story = story_of(file, false, nullptr);
    assert_string_equal(story, expected);
}

static void assert_fails(const char *file, const char *part) {
    g_autofree char *story = story_of(file, false, nullptr);
    assert_contains(story, part);
}

static void the_content_tells_the_shape(void **) {
    assert_story("", "lines:");
    assert_story("\r\n {'a':1} \r\n\r\n\uFEFF{'a':2}", "lines: 2 {'a':1}; 4 {'a':2};");
    assert_story(" [ ]\n", "array:");
    assert_story("[{'a':1},{'a':'],\\\\'},{'a':'\\'}'}]",
                 "array: 1 {'a':1}; 1 {'a':'],\\\\'}; 1 {'a':'\\'}'};");
    assert_story("\n[\n  {\n    'a': 1\n  },\n  {'a': 2},\n]\n", "array: 3 {'a':1}; 6 {'a':2};");
    assert_story("{\n\t'a': [\n{}\n]\n}\n{\n\t'a': 2\n}\n", "sequence: 1 {'a':[{}]}; 6 {'a':2};");
    assert_story("{'a':1}\n{'a':2}\n{'a':\n 3}", "sequence: 1 {'a':1}; 2 {'a':2}; 3 {'a':3};");
    assert_story("{'a':1}\r{'a':2}\r", "sequence: 1 {'a':1}; 1 {'a':2};");
    assert_fails("// players\n[\n {'a':1}\n]\n", "stands before its array");
    assert_fails("id,name\n1,Ann\n", "set `format`");
}

static void a_broken_line_spares_its_neighbours(void **) {
    assert_story("{'a':[\n{'a':2}\n", "lines: 1 bad at 7 (6 bytes); 2 {'a':2};");
    assert_story("{'a':'x\n{'a':2}\n", "lines: 1 bad at 6 (7 bytes); 2 {'a':2};");
    assert_story("[info] hello\n{'a':2}\n", "lines: 1 bad at 1 (12 bytes); 2 {'a':2};");
    assert_story(
        "{'a':1}\n{'é':?}\r\n7\n{'a':4}\n{'a'",
        "lines: 1 {'a':1}; 2 bad at 6 (8 bytes); 3 bad at 1 (1 bytes); 4 {'a':4}; 5 bad at 5 (4 bytes);");
}

static void a_bad_element_spares_its_neighbours(void **) {
    assert_story("['x,y',\n{'a':\n  ?},\n[{}],,{'a':1}]",
                 "array: 1 bad at 1 of the record (5 bytes); 3 bad at 3 (10 bytes); 4 bad at 1 of the record "
                 "(4 bytes); 4 bad at 1 of the record (1 bytes); 4 {'a':1};");
}

static void a_broken_document_in_a_sequence_lets_none_of_its_parts_through(void **) {
    assert_story("{\n 'a': 'x\n}\n{\n 'a': 2\n}\n", "sequence: 2 bad at 9 (12 bytes); 4 {'a':2};");
    assert_story("{\n 'a': 1\n}\n 'b': {'c': 1}\n}\n{\n 'a': 3\n}",
                 "sequence: 1 {'a':1}; 4 bad at 1 of the record (15 bytes); 6 {'a':3};");
}

static void a_file_that_is_cut_short_or_goes_on_fails(void **) {
    assert_fails("[\n", "cut short");
    assert_fails("[{'a':1}", "1 the file ends before its array does");
    assert_fails("[{'a':1},\n", "1 the file ends before its array does");
    assert_fails("[{'a':1},\n{'a':'x}]", "{'a':1}; 2 the file ends before its array does");
    assert_fails("[{'a':1}]\n[{'a':2}]", "1 other text follows the `]`");
    assert_fails("{\n 'a': 1\n}\n{\n 'a'", "4 the file ends before its last document does");
}

static char *random_file(GRand *random) {
    static const char *const SHAPES[][4] = {{"", "\n", "\n", ", "},
                                            {"[", ",", "]", ","},
                                            {"[\n ", ",\r\n ", "\n]\n", ",\n "},
                                            {"", "\n", "", ",\n\t"}};
    static const char DAMAGE[] = "{}[]'\\,:\n |\xff";
    const char *const *shape = RANDOM_PICK(random, SHAPES);
    GString *text = g_string_new(shape[0]);
    for (int left = g_rand_int_range(random, 1, 8); left > 0; left--) {
        g_autoptr(GString) document = g_string_new("");
        random_document(random, document, 2, random_value);
        g_string_replace(document, ", ", shape[3], 0);
        g_string_append_printf(text, "%s%s", document->str, shape[left > 1 ? 1 : 2]);
    }
    for (int left = g_rand_int_range(random, 0, 4); left > 0; left--) {
        text->str[g_rand_int_range(random, 0, (int)text->len)] = RANDOM_PICK(random, DAMAGE);
    }
    return g_string_free(text, false);
}

static void the_records_are_the_same_wherever_the_file_is_cut(void **) {
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (int round = 0; round < 300; round++) {
            g_autofree char *file = random_file(random);
            g_autofree char *whole = story_of(file, true, nullptr);
            g_autofree char *pieces = story_of(file, true, random);
            assert_string_equal(pieces, whole);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_content_tells_the_shape),
        cmocka_unit_test(a_broken_line_spares_its_neighbours),
        cmocka_unit_test(a_bad_element_spares_its_neighbours),
        cmocka_unit_test(a_broken_document_in_a_sequence_lets_none_of_its_parts_through),
        cmocka_unit_test(a_file_that_is_cut_short_or_goes_on_fails),
        cmocka_unit_test(the_records_are_the_same_wherever_the_file_is_cut),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
