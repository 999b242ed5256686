#include "tests/support/expression_oracle.h"

#include "shared/pipeline/pipeline.h"
#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"

constexpr guint USUAL_FAILURES_CONFIRMED = 3;

typedef struct {
    const Oracle *oracle;
    const char *stages;
} Check;

void oracle_release(Oracle *oracle) {
    g_clear_pointer(&oracle->items, g_ptr_array_unref);
}

bool oracle_is_dated(const Oracle *oracle) {
    g_autoptr(bson_t) build = db_ask(oracle->db, "{'buildInfo': 1}");
    Value version = value_field(value_of_bson(build), "versionArray");
    return (value_integer(value_field(version, "0")) * 100) + value_integer(value_field(version, "1")) < 803;
}

void oracle_store(Oracle *oracle, const char *documents) {
    oracle_release(oracle);
    oracle->items = document_list_new();
    g_autoptr(bson_t) list = json("{'list': [%s]}", documents);
    FOR_EACH_FIELD (document, value_field(value_of_bson(list), "list")) {
        bson_t *item = BCON_NEW("_id", BCON_INT32((int32_t)oracle->items->len));
        g_autoptr(bson_t) fields = value_to_bson(document.value);
        bson_concat(item, fields);
        g_ptr_array_add(oracle->items, item);
    }
    db_do(oracle->db, "{'delete': 'items', 'deletes': [{'q': {}, 'limit': 0}]}");
    g_autoptr(mongoc_collection_t) collection = mongoc_database_get_collection(oracle->db, "items");
    g_autoptr(bson_t) options = json("{'validate': false}");
    bson_error_t error;
    if (!mongoc_collection_insert_many(collection, (const bson_t **)oracle->items->pdata, oracle->items->len,
                                       options, nullptr, &error)) {
        fail_msg("seed %u: cannot store the items: %s", oracle->seed, error.message);
    }
}

// Not through fail_msg, which cuts a long message short.
[[gnu::format(printf, 2, 3)]] static void report(Check check, const char *format, ...) {
    FORMAT_ARGUMENTS(difference, format);
    g_printerr("seed %u: [%s]\n  %s\n", check.oracle->seed, check.stages, difference);
    fail();
}

// The results for `count` items, in order, or nullptr if the server fails.
static GPtrArray *ask_server(Check check, const guint *ids, guint count, bson_error_t *refusal) {
    g_autoptr(GString) list = g_string_new("-1");
    for (guint index = 0; index < count; index++) {
        g_string_append_printf(list, ", %u", ids[index]);
    }
    g_autoptr(bson_t) pipeline =
        json("{'pipeline': [{'$match': {'_id': {'$in': [%s]}}}, {'$sort': {'_id': 1}}, %s]}", list->str,
             check.stages);
    g_autoptr(bson_t) options = json("{'batchSize': 100000, 'hint': '_id_'}");
    g_autoptr(mongoc_collection_t) collection = mongoc_database_get_collection(check.oracle->db, "items");
    g_autoptr(mongoc_cursor_t) cursor =
        mongoc_collection_aggregate(collection, MONGOC_QUERY_NONE, pipeline, options, nullptr);
    g_autoptr(GPtrArray) results = document_list_new();
    for (const bson_t *result; mongoc_cursor_next(cursor, &result);) {
        g_ptr_array_add(results, bson_copy(result));
    }
    if (!mongoc_cursor_error(cursor, refusal)) {
        return g_steal_pointer(&results);
    }
    if (refusal->domain == MONGOC_ERROR_STREAM || refusal->domain == MONGOC_ERROR_SERVER_SELECTION) {
        report(check, "lost the server: %s", refusal->message);
    }
    return nullptr;
}

// Canonical JSON, since a difference may lie in a number's type alone.
static const char *describe(const GPtrArray *results, const char *message) {
    if (!results) {
        return g_strconcat("fails: ", message, nullptr);
    }
    GString *text = g_string_new(results->len == 0 ? "nothing" : "");
    for (guint index = 0; index < results->len; index++) {
        g_string_append(text, bson_as_canonical_extended_json(results->pdata[index], nullptr));
    }
    return text->str;
}

static bool same_results(const GPtrArray *ours, const GPtrArray *theirs) {
    bool same = ours && theirs && ours->len == theirs->len;
    for (guint index = 0; same && index < ours->len; index++) {
        same = bson_equal(ours->pdata[index], theirs->pdata[index]);
    }
    return same;
}

static bool excused(Check check, const char *our_message, const char *server_message) {
    return check.oracle->excuse && check.oracle->excuse(check.stages, our_message, server_message);
}

static bool keep(void *results, Value result, Error *) {
    g_ptr_array_add(results, value_to_bson(result));
    return true;
}

// Our results for an item, or nullptr if it fails.
static GPtrArray *apply(Check check, Pipeline *pipeline, guint id, Error *error) {
    g_autoptr(GPtrArray) results = document_list_new();
    if (pipeline_apply(pipeline, value_of_bson(check.oracle->items->pdata[id]), keep, results, error)) {
        return g_steal_pointer(&results);
    }
    assert_int_equal(error->kind, ERROR_ITEM);
    return nullptr;
}

// Returns whether it met an excused difference.
static bool check_alone(Check check, Pipeline *pipeline, guint id) {
    Error error = {};
    bson_error_t refusal = {};
    g_autoptr(GPtrArray) ours = apply(check, pipeline, id, &error);
    g_autoptr(GPtrArray) theirs = ask_server(check, &id, 1, &refusal);
    if ((!ours && !theirs) || same_results(ours, theirs)) {
        return false;
    }
    if ((ours && theirs) || !excused(check, ours ? "" : error.message, refusal.message)) {
        report(check, "item   %s\n  ours   %s\n  server %s\n",
               bson_as_canonical_extended_json(check.oracle->items->pdata[id], nullptr),
               describe(ours, error.message), describe(theirs, refusal.message));
    }
    return true;
}

// Each check starts at another item, so that it is not always the same failures that are confirmed.
static void confirm_failures(Check check, Pipeline *pipeline, const GArray *failed) {
    guint most =
        check.oracle->failures_confirmed ? check.oracle->failures_confirmed : USUAL_FAILURES_CONFIRMED;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint index = 0; index < failed->len && g_hash_table_size(seen) < most; index++) {
        guint id = g_array_index(failed, guint, (index + (check.oracle->checks * 7)) % failed->len);
        Error error = {};
        assert_null(apply(check, pipeline, id, &error));
        if (!excused(check, error.message, "") && g_hash_table_add(seen, g_strdup(error.message))) {
            check_alone(check, pipeline, id);
        }
    }
}

static void confirm_results(Check check, Pipeline *pipeline, const GArray *passed, const GPtrArray *ours) {
    bson_error_t refusal = {};
    g_autoptr(GPtrArray) theirs = ask_server(check, (const guint *)passed->data, passed->len, &refusal);
    if (same_results(ours, theirs)) {
        return;
    }
    bool explained = false;
    for (guint index = 0; index < passed->len; index++) {
        explained |= check_alone(check, pipeline, g_array_index(passed, guint, index));
    }
    if (!explained) {
        report(check, "the items agree one by one, but together the server gives %s",
               describe(theirs, refusal.message));
    }
}

static void confirm_refusal(Check check, const Error *error) {
    assert_int_equal(error->kind, ERROR_USAGE);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(guint));
    for (guint id = 0; id < check.oracle->items->len; id++) {
        g_array_append_val(all, id);
    }
    g_autoptr(GPtrArray) theirs = ask_server(check, (const guint *)all->data, all->len, &(bson_error_t){});
    if (theirs && !excused(check, error->message, "")) {
        report(check, "only we refuse it: %s\n", error->message);
    }
}

guint oracle_check_pipeline(Oracle *oracle, const char *stages) {
    Check check = {oracle, stages};
    oracle->checks++;
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stages);
    Error error = {};
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(definition), "process"), &error);
    if (!pipeline) {
        confirm_refusal(check, &error);
        return 0;
    }
    g_autoptr(GPtrArray) ours = document_list_new();
    g_autoptr(GArray) passed = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) failed = g_array_new(false, false, sizeof(guint));
    for (guint id = 0; id < oracle->items->len; id++) {
        GPtrArray *results = apply(check, pipeline, id, &error);
        g_array_append_val(results ? passed : failed, id);
        if (results) {
            g_ptr_array_extend_and_steal(ours, results);
        }
    }
    confirm_failures(check, pipeline, failed);
    if (passed->len > 0) {
        confirm_results(check, pipeline, passed, ours);
    }
    return passed->len;
}

guint oracle_check_expression(Oracle *oracle, const char *expression) {
    g_autofree char *stage = g_strdup_printf("{'$project': {'result': %s}}", expression);
    return oracle_check_pipeline(oracle, stage);
}
