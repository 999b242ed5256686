// The server as the oracle for pipelines and for the order of values. TEST_ORACLE_SEED is the first seed, and
// TEST_ORACLE_SEEDS says how many to run.
#include <mongoc/mongoc.h>

#include "shared/pipeline/pipeline.h"
#include "shared/value/order.h"
#include "tests/support/random_stages.h"
#include "tests/support/testing.h"

constexpr int ITEMS = 16;
constexpr int PIPELINES_PER_SEED = 150;
constexpr int VALUES_PER_SEED = 100;

static mongoc_client_t *client;
static mongoc_database_t *database;
static mongoc_collection_t *collection;
static uint32_t first_seed;
static uint32_t seed_count;

// Runs `stages` on the collection, or a single stage on `input`. Returns nullptr if the server refuses.
static GPtrArray *aggregate(const char *stages, const GPtrArray *input, bson_error_t *refusal) {
    g_autoptr(bson_t) parsed = json("{'pipeline': [%s]}", stages);
    mongoc_cursor_t *cursor;
    if (input) {
        g_autoptr(bson_t) list = bson_new();
        for (guint index = 0; index < input->len; index++) {
            g_autofree char *key = g_strdup_printf("%u", index);
            BSON_APPEND_DOCUMENT(list, key, input->pdata[index]);
        }
        g_autoptr(bson_t) pipeline =
            BCON_NEW("0", "{", "$documents", "{", "$literal", BCON_ARRAY(list), "}", "}");
        value_append_to(pipeline, "1", value_field(value_field(value_of_bson(parsed), "pipeline"), "0"));
        cursor = mongoc_database_aggregate(database, pipeline, nullptr, nullptr);
    } else {
        cursor = mongoc_collection_aggregate(collection, MONGOC_QUERY_NONE, parsed, nullptr, nullptr);
    }
    g_autoptr(GPtrArray) results = document_list_new();
    for (const bson_t *result; mongoc_cursor_next(cursor, &result);) {
        g_ptr_array_add(results, bson_copy(result));
    }
    bool failed = mongoc_cursor_error(cursor, refusal);
    mongoc_cursor_destroy(cursor);
    return failed ? nullptr : g_steal_pointer(&results);
}

static GPtrArray *store_items(GRand *random) {
    GPtrArray *items = document_list_new();
    for (int serial = 0; serial < ITEMS; serial++) {
        g_autoptr(GString) text = g_string_new("");
        random_item(random, text, serial);
        g_ptr_array_add(items, json("%s", text->str));
    }
    g_autoptr(bson_t) all = bson_new();
    bson_error_t error;
    if (!mongoc_collection_delete_many(collection, all, nullptr, nullptr, &error) ||
        !mongoc_collection_insert_many(collection, (const bson_t **)items->pdata, items->len, nullptr,
                                       nullptr, &error)) {
        fail_msg("cannot store the items: %s", error.message);
    }
    return items;
}

static bool collect(void *results, Value result, Error *) {
    g_ptr_array_add(results, value_to_bson(result));
    return true;
}

static bool same_but_for_order(Value ours, Value theirs) {
    if (ours.type != theirs.type || ours.size != theirs.size) {
        return false;
    }
    FOR_EACH_FIELD (field, ours) {
        if (!same_but_for_order(field.value, value_field(theirs, field.name))) {
            return false;
        }
    }
    return ours.type == BSON_TYPE_DOCUMENT || ours.type == BSON_TYPE_ARRAY || value_identical(ours, theirs);
}

static void assert_agree(const char *stages, const GPtrArray *items, const GPtrArray *ours,
                         const GPtrArray *theirs, bool (*agree)(Value, Value)) {
    assert_non_null(theirs);
    assert_int_equal(ours->len, theirs->len);
    for (guint index = 0; index < ours->len; index++) {
        Value our = value_of_bson(ours->pdata[index]);
        Value their = value_of_bson(theirs->pdata[index]);
        if (!agree(our, their)) {
            fail_msg("[%s]\n  item   %s\n  ours   %s\n  server %s\n", stages,
                     value_json(value_of_bson(items->pdata[index])), value_json(our), value_json(their));
        }
    }
}

static void assert_id_fate(const Pipeline *pipeline, const GPtrArray *items, const GPtrArray *results) {
    for (guint index = 0; index < results->len; index++) {
        Value id = value_field(value_of_bson(results->pdata[index]), "_id");
        if (pipeline_id_fate(pipeline) == ID_KEPT) {
            assert_true(value_identical(id, value_field(value_of_bson(items->pdata[index]), "_id")));
        } else if (pipeline_id_fate(pipeline) == ID_DROPPED) {
            assert_true(value_missing(id));
        }
    }
}

// Returns our results, or nullptr if both sides refuse the stages.
static GPtrArray *check_stages(const char *stages, const GPtrArray *items, bool (*agree)(Value, Value)) {
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stages);
    Error error = {};
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(definition), "process"), &error);
    bson_error_t refusal = {};
    g_autoptr(GPtrArray) theirs = aggregate(stages, nullptr, &refusal);
    // The server overlooks a collision with a field that is set to `{}`. We refuse it like any other.
    bool overlooked = strstr(error.message, "paths collide") && strstr(stages, "': {}");
    if (!pipeline != !theirs && !overlooked) {
        fail_msg("[%s]\n  only one side refuses: %s%s", stages, error.message, refusal.message);
    }
    if (!pipeline) {
        assert_int_equal(error.kind, ERROR_USAGE);
        assert_in_range((uintptr_t)error.at - (uintptr_t)bson_get_data(definition), 0, definition->len - 1);
        return nullptr;
    }
    GPtrArray *ours = document_list_new();
    for (guint index = 0; index < items->len; index++) {
        assert_true(pipeline_apply(pipeline, value_of_bson(items->pdata[index]), collect, ours, &error));
    }
    assert_agree(stages, items, ours, theirs, agree);
    assert_id_fate(pipeline, items, ours);
    return ours;
}

// Adds stages one by one, and returns how many were accepted. Over several stages the server's order of
// fields depends on its plan: it may remember the place of a removed field, or never fetch one that a stage
// overwrites. So each stage must give the server's bytes for the results of the one before, and the whole
// must give its values.
static int check_growing_pipeline(GRand *random, const GPtrArray *items) {
    g_autoptr(GString) stages = g_string_new("");
    g_autoptr(GPtrArray) before = nullptr;
    int count = 0;
    for (; count < 4; count++) {
        size_t last = g_string_append(stages, count > 0 ? ", " : "")->len;
        random_stage(random, stages);
        GPtrArray *after =
            check_stages(stages->str, items, count == 0 ? value_identical : same_but_for_order);
        if (!after) {
            break;
        }
        if (before) {
            g_autoptr(GPtrArray) theirs = aggregate(stages->str + last, before, nullptr);
            assert_agree(stages->str + last, before, after, theirs, value_identical);
            g_ptr_array_unref(before);
        }
        before = after;
    }
    return count;
}

static void pipelines_give_the_servers_bytes_or_its_refusal(void **) {
    uint32_t accepted = 0;
    for (uint32_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) items = store_items(random);
        for (int round = 0; round < PIPELINES_PER_SEED; round++) {
            accepted += (uint32_t)check_growing_pipeline(random, items);
        }
    }
    print_message("%u pipelines were accepted and compared\n", accepted);
    assert_true(accepted > seed_count * PIPELINES_PER_SEED / 2);
}

static void check_order(GRand *random, Generate *generate) {
    g_autoptr(GString) list = g_string_new("");
    for (int index = 0; index < VALUES_PER_SEED; index++) {
        generate(random, g_string_append(list, index > 0 ? ", " : ""), g_rand_int_range(random, 0, 3));
    }
    g_autoptr(bson_t) document = json("{'v': [%s]}", list->str);
    g_autoptr(GPtrArray) input = g_ptr_array_new();
    g_ptr_array_add(input, document);
    g_autoptr(GPtrArray) results =
        aggregate("{'$project': {'v': {'$map': {'input': '$v', 'as': 'left', 'in':"
                  " {'$map': {'input': '$v', 'in': {'$cmp': ['$$left', '$$this']}}}}}}}",
                  input, nullptr);
    assert_non_null(results);
    Value values = value_field(value_of_bson(document), "v");
    Field row = {};
    FOR_EACH_FIELD (left, values) {
        assert_true(value_next_field(value_field(value_of_bson(results->pdata[0]), "v"), &row));
        Field cell = {};
        FOR_EACH_FIELD (right, values) {
            assert_true(value_next_field(row.value, &cell));
            int64_t theirs = value_integer(cell.value);
            int ours = value_compare(left.value, right.value);
            bool same_hash = value_hash(left.value) == value_hash(right.value);
            if (CLAMP(ours, -1, 1) != theirs || same_hash != (theirs == 0)) {
                fail_msg("%s against %s: ours %d, the server's %d, same hash %d", value_json(left.value),
                         value_json(right.value), ours, (int)theirs, same_hash);
            }
        }
    }
}

static void values_are_ordered_and_hashed_as_the_server_compares_them(void **) {
    for (uint32_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        check_order(random, random_number);
        check_order(random, random_scalar);
        check_order(random, random_value);
    }
}

static uint32_t setting(const char *name, uint32_t fallback) {
    const char *text = g_getenv(name);
    return text ? (uint32_t)g_ascii_strtoull(text, nullptr, 10) : fallback;
}

static int connect_to_server(void **) {
    const char *uri = g_getenv("TEST_MONGO_URI");
    mongoc_init();
    client = uri ? mongoc_client_new(uri) : nullptr;
    if (!client) {
        print_error("TEST_MONGO_URI must name a server; `make test` starts one\n");
        return -1;
    }
    g_autofree char *name = g_strdup_printf("pipeline_oracle_%08x", g_random_int());
    database = mongoc_client_get_database(client, name);
    collection = mongoc_database_get_collection(database, "items");
    first_seed = setting("TEST_ORACLE_SEED", 1);
    seed_count = setting("TEST_ORACLE_SEEDS", 8);
    return 0;
}

static int disconnect_from_server(void **) {
    bool dropped = database && mongoc_database_drop(database, nullptr);
    mongoc_collection_destroy(collection);
    mongoc_database_destroy(database);
    mongoc_client_destroy(client);
    mongoc_cleanup();
    return dropped ? 0 : -1;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pipelines_give_the_servers_bytes_or_its_refusal),
        cmocka_unit_test(values_are_ordered_and_hashed_as_the_server_compares_them),
    };
    return cmocka_run_group_tests(tests, connect_to_server, disconnect_from_server);
}
