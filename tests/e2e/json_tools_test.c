// Our JSON against MongoDB's own tools.
#include "shared/file/decoder.h"
#include "shared/file/json/syntax.h"
#include "shared/file/json_text.h"
#include "tests/support/driver.h"
#include "tests/support/fixture.h"
#include "tests/support/nesting.h"
#include "tests/support/random_values.h"

constexpr int DOCUMENTS = 300;

// Also into `lines`, as JSON Lines.
static void store_every_type(Fixture *fixture, Buffer *lines) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("");
    for (int serial = 1; serial < DOCUMENTS; serial++) {
        random_item(random, text, serial);
        g_string_append(text, ",");
    }
    // mongoimport gives NaN other bits than libbson does.
    g_string_replace(text, "Double': 'NaN", "Double': '0.25", 0);
    db_insert(
        fixture->db, "source",
        "%s {'_id': 0, 'at': {'$date': '2024-03-01T09:30:00.250Z'}, 'ref': {'$ref': 'c', '$id': 1},"
        "'update': {'$set': {'a': 1e20}}, 'text': '<\\u2028\\t\\\\😀>', 'far': {'$date': {'$numberLong': "
        "'253402300800000'}}, 'old': {'$binary': {'base64': 'AQI=', 'subType': '02'}}}",
        text->str);
    g_autoptr(mongoc_cursor_t) cursor = db_aggregate(fixture->db, "source", "");
    for (const bson_t *document; (document = db_next(cursor));) {
        assert_true(json_text_append(lines, value_of_bson(document), &(Error){}));
        buffer_append(lines, "\n", 1);
    }
}

static void write_line(void *lines, Mark, Value document) {
    assert_true(json_text_append(lines, document, &(Error){}));
    buffer_append(lines, "\n", 1);
}

static void refuse(void *, Mark mark, size_t, int64_t, const char *, const char *reason) {
    fail_msg("record %" PRId64 ": %s", mark.records + 1, reason);
}

// Reads what mongoexport writes with these options, and writes it to `lines`.
static void read_export(Fixture *fixture, const char *const options[static 3], Buffer *lines) {
    Process *export = fixture_start(fixture,
                                    WORDS("mongoexport", "--uri", db_test_uri(), "-d", fixture->db_name, "-c",
                                          "source", options[0], options[1], options[2]),
                                    WORDS());
    assert_exits(export, 0);
    const char *file = process_output(export);
    Mark mark = {};
    Error error = {};
    g_autoptr(bson_t) layout = JSON_DECODER.inspect(nullptr, (Slab){file, strlen(file), true}, &mark, &error);
    assert_non_null(layout);
    Slab slab = {file + mark.offset, strlen(file) - mark.offset, true};
    assert_true(JSON_DECODER.parse(nullptr, value_of_bson(layout), slab,
                                   &(RecordSink){write_line, refuse, lines}, &mark, &error));
}

static void import(Fixture *fixture, const char *collection, const char *text, size_t size) {
    const char *path = fixture_file(fixture, collection, "%.*s", (int)size, text);
    assert_exits(fixture_start(fixture,
                               WORDS("mongoimport", "--uri", db_test_uri(), "-d", fixture->db_name, "-c",
                                     collection, "--stopOnError", "--file", path),
                               WORDS()),
                 0);
}

static void types_survive_mongoimport_and_mongoexport(Fixture *fixture) {
    g_auto(Buffer) lines = {};
    store_every_type(fixture, &lines);
    import(fixture, "ours", (const char *)lines.data, lines.size);
    assert_int_equal(assert_same_documents(fixture->db, "ours", fixture->db, "source"), DOCUMENTS);

    static const char *const OPTIONS[][3] = {{"--jsonFormat=canonical"},
                                             {"--jsonFormat=canonical", "--pretty"},
                                             {"--jsonFormat=canonical", "--jsonArray"},
                                             {"--jsonFormat=canonical", "--jsonArray", "--pretty"}};
    for (size_t index = 0; index < G_N_ELEMENTS(OPTIONS); index++) {
        g_auto(Buffer) again = {};
        read_export(fixture, OPTIONS[index], &again);
        assert_int_equal(again.size, lines.size);
        assert_memory_equal(again.data, lines.data, lines.size);
    }
}

// The relaxed form does not tell a small long from an int, so the oracle is mongoimport.
static void a_relaxed_export_is_read_as_mongoimport_reads_it(Fixture *fixture) {
    g_auto(Buffer) lines = {};
    store_every_type(fixture, &lines);
    Process *export = fixture_start(
        fixture, WORDS("mongoexport", "--uri", db_test_uri(), "-d", fixture->db_name, "-c", "source"),
        WORDS());
    assert_exits(export, 0);
    const char *file = process_output(export);
    import(fixture, "theirs", file, strlen(file));
    lines.size = 0;
    read_export(fixture, (const char *[3]){}, &lines);
    import(fixture, "ours", (const char *)lines.data, lines.size);
    assert_int_equal(assert_same_documents(fixture->db, "ours", fixture->db, "theirs"), DOCUMENTS);
}

static bool is_stored(Fixture *fixture, int levels) {
    g_autoptr(mongoc_collection_t) collection = mongoc_database_get_collection(fixture->db, "deep");
    g_autoptr(bson_t) document = deeply_nested(BSON_TYPE_DOCUMENT, (uint32_t)levels);
    return mongoc_collection_insert_one(collection, document, nullptr, nullptr, nullptr);
}

static void the_limit_on_nesting_is_the_servers(Fixture *fixture) {
    assert_true(is_stored(fixture, MAX_JSON_LEVELS));
    assert_false(is_stored(fixture, MAX_JSON_LEVELS + 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(types_survive_mongoimport_and_mongoexport),
        END_TO_END(a_relaxed_export_is_read_as_mongoimport_reads_it),
        END_TO_END(the_limit_on_nesting_is_the_servers),
    };
    return RUN_END_TO_END(tests);
}
