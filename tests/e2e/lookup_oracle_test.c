// The server as the oracle for `$lookup`, with caches of several sizes.
#include "shared/pipeline/pipeline.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"
#include "tests/support/seeds.h"

constexpr int ITEMS = 40;
constexpr int LOOKUPS_PER_SEED = 12;

static bool find(void *db, const char *name, Value filter, Found found, void *context, Error *) {
    mongoc_collection_t *collection = mongoc_database_get_collection(db, name);
    g_autoptr(bson_t) query = value_to_bson(filter);
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(collection, query, nullptr, nullptr);
    for (const bson_t *next = db_next(cursor); next && found(context, value_of_bson(next));) {
        next = db_next(cursor);
    }
    mongoc_cursor_destroy(cursor);
    mongoc_collection_destroy(collection);
    return true;
}

// Few enough values that nested arrays and documents meet too.
static void random_key(GRand *random, GString *text, int levels) {
    static const char *const COMMON[] = {"1", "1.0", "2", "null", "'a'", "[]", "{'$ref': 'a', '$id': 1}"};
    if (levels > 0 && random_chance(random, 65)) {
        (random_chance(random, 50) ? random_array : random_document)(random, text, levels, random_key);
    } else if (random_chance(random, 70)) {
        g_string_append(text, RANDOM_PICK(random, COMMON));
    } else {
        random_scalar(random, text, 0);
    }
}

// Stored against the order of their `_id`s.
static void fill(Fixture *fixture, GRand *random, const char *collection) {
    g_autoptr(GString) text = g_string_new("");
    for (int serial = ITEMS; serial > 0; serial--) {
        g_string_append_printf(text, "{'_id': %d", serial);
        for (const char *const *name = WORDS("a", "b"); *name; name++) {
            if (random_chance(random, 90)) {
                g_string_append_printf(text, ", '%s': ", *name);
                random_key(random, text, g_rand_int_range(random, 0, 4));
            }
        }
        g_string_append(text, serial > 1 ? "}, " : "}");
    }
    db_do(fixture->db, "{'delete': '%s', 'deletes': [{'q': {}, 'limit': 0}]}", collection);
    db_insert(fixture->db, collection, "%s", text->str);
}

static bool keep_result(void *result, Value value, Error *) {
    *(bson_t **)result = value_to_bson(value);
    return true;
}

static bool keep_item(void *items, Value item) {
    g_array_append_vals(items, &(Value){g_memdup2(item.data, item.size), item.size, item.type}, 1);
    return true;
}

static void free_item(void *item) {
    g_free((void *)((Value *)item)->data);
}

// With a pipeline, the server joins by its query engine whatever the plan, and sorts the matches.
static void assert_server_agrees(Fixture *fixture, const char *arguments, const GArray *items,
                                 Pipeline *pipeline) {
    g_autoptr(GPtrArray) ours = document_list_new();
    g_autoptr(GString) failed = g_string_new("0");
    for (guint index = 0; index < items->len; index++) {
        Value item = g_array_index(items, Value, index);
        bson_t *result = nullptr;
        Error error = {};
        if (pipeline_apply(pipeline, item, keep_result, &result, &error)) {
            g_ptr_array_add(ours, result);
        } else {
            assert_int_equal(error.kind, ERROR_ITEM);
            assert_contains(error.message, "is undefined");
            g_string_append_printf(failed, ", %" PRId64, value_integer(value_field(item, "_id")));
        }
    }
    const char *stages = fixture_text(fixture,
                                      "{'$match': {'_id': {'$nin': [%s]}}}, {'$sort': {'_id': -1}}, "
                                      "{'$lookup': {%s, 'pipeline': [{'$sort': {'_id': 1}}]}}",
                                      failed->str, arguments);
    mongoc_cursor_t *cursor = db_aggregate(fixture->db, "items", stages);
    for (guint index = 0; index < ours->len; index++) {
        Value our = value_of_bson(ours->pdata[index]);
        Value their = value_of_bson(db_next(cursor));
        if (!value_identical(our, their)) {
            fail_msg("%s\n  ours   %s\n  server %s\n", arguments, value_json(our), value_json(their));
        }
    }
    assert_null(db_next(cursor));
    mongoc_cursor_destroy(cursor);
}

static void check_lookup(Fixture *fixture, GRand *random, const GArray *items) {
    static const char *const PATHS[] = {"a",   "a",   "b",     "b",     "a.a",   "a.b",  "b.a", "a.a.b",
                                        "a.0", "b.1", "a.0.a", "a.0.0", "b.a.0", "a.00", "_id", "a.$id"};
    static const char *const PLACES[] = {"found", "a", "b", "a.a", "a.b.c", "b.0", "c.d", "_id"};
    static const size_t CACHE_BYTES[] = {0, 1000, 1 << 20};
    const char *local = RANDOM_PICK(random, PATHS);
    const char *foreign = RANDOM_PICK(random, PATHS);
    const char *arguments =
        fixture_text(fixture, "'from': 'others', 'localField': '%s', 'foreignField': '%s', 'as': '%s'", local,
                     foreign, RANDOM_PICK(random, PLACES));
    g_autoptr(bson_t) definition = json("{'process': [{'$lookup': {%s}}]}", arguments);
    Error error = {};
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(definition), "process"), &error);
    assert_non_null(pipeline);
    assert_int_equal(pipeline_id_fate(pipeline),
                     g_str_has_suffix(arguments, "'_id'") ? ID_COMPUTED : ID_KEPT);
    g_autofree char *scope = g_uuid_string_random();
    pipeline_surround(
        pipeline, &(Surroundings){.database = {find, fixture->db, scope, RANDOM_PICK(random, CACHE_BYTES)}});
    // The last items come unannounced.
    assert_true(pipeline_prepare(pipeline, &g_array_index(items, Value, 0), ITEMS - 3, false, &error));
    assert_server_agrees(fixture, arguments, items, pipeline);
}

static void lookups_give_the_servers_bytes(Fixture *fixture) {
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        fill(fixture, random, "items");
        fill(fixture, random, "others");
        g_autoptr(GArray) items = g_array_new(false, false, sizeof(Value));
        g_array_set_clear_func(items, free_item);
        find(fixture->db, "items", (Value){}, keep_item, items, nullptr);
        for (int round = 0; round < LOOKUPS_PER_SEED; round++) {
            check_lookup(fixture, random, items);
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {END_TO_END(lookups_give_the_servers_bytes)};
    return RUN_END_TO_END(tests);
}
