// The benchmark's floor: the least that a client can do to read a collection, set one field and insert the
// results. Threads take turns at one cursor, and each writes the batch that it took.
#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"
#include "tests/support/testing.h"

// Large documents would otherwise make one batch, for one thread.
constexpr size_t BATCH_BYTES = 4 << 20;

static gboolean transactions;
static gboolean id_order;
static int threads = 3;
static int batch_size;

static const GOptionEntry OPTIONS[] = {
    {"transactions", 0, 0, G_OPTION_ARG_NONE, &transactions, "Commit each batch with a receipt", nullptr},
    {"id-order", 0, 0, G_OPTION_ARG_NONE, &id_order, "Read in _id order, not natural order", nullptr},
    {"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Batches in flight", "N"},
    {"batch", 0, 0, G_OPTION_ARG_INT, &batch_size, "Documents in a batch", "N"},
    {},
};

typedef struct {
    mongoc_client_pool_t *pool;
    const char *database;
    GMutex turn;
    mongoc_cursor_t *cursor; // nullptr once it has ended
} Copy;

static void require(bool succeeded, const bson_error_t *error) {
    if (!succeeded) {
        give_up("%s", error->message);
    }
}

static int take_batch(Copy *copy, mongoc_bulk_operation_t *bulk) {
    g_autoptr(bson_t) unchecked = json("{'validate': false}");
    g_autoptr(bson_t) result = bson_new();
    bson_error_t error;
    int taken = 0;
    g_mutex_lock(&copy->turn);
    for (size_t bytes = 0; copy->cursor && taken < batch_size && bytes < BATCH_BYTES; bytes += result->len) {
        const bson_t *item = db_next(copy->cursor);
        if (!item) {
            g_clear_pointer(&copy->cursor, mongoc_cursor_destroy);
            break;
        }
        bson_reinit(result);
        bson_concat(result, item);
        BSON_APPEND_UTF8(result, "status", "posted");
        require(mongoc_bulk_operation_insert_with_opts(bulk, result, unchecked, &error), &error);
        taken++;
    }
    g_mutex_unlock(&copy->turn);
    return taken;
}

static void *copy_batches(void *shared) {
    Copy *copy = shared;
    bson_error_t error;
    mongoc_client_t *client = mongoc_client_pool_pop(copy->pool);
    mongoc_client_session_t *session = mongoc_client_start_session(client, nullptr, &error);
    require(session, &error);
    g_autoptr(bson_t) in_session = bson_new();
    require(mongoc_client_session_append(session, in_session, &error), &error);
    g_autoptr(bson_t) unordered = json("{'ordered': false}");
    bson_concat(unordered, in_session);
    mongoc_collection_t *target = mongoc_client_get_collection(client, copy->database, "target");
    mongoc_collection_t *receipts = mongoc_client_get_collection(client, copy->database, "receipts");

    while (true) {
        require(!transactions || mongoc_client_session_start_transaction(session, nullptr, &error), &error);
        g_autoptr(mongoc_bulk_operation_t) bulk =
            mongoc_collection_create_bulk_operation_with_opts(target, unordered);
        int taken = take_batch(copy, bulk);
        if (taken == 0) {
            break;
        }
        require(mongoc_bulk_operation_execute(bulk, nullptr, &error), &error);
        if (transactions) {
            g_autoptr(bson_t) receipt = json("{'written': %d}", taken);
            require(mongoc_collection_insert_one(receipts, receipt, in_session, nullptr, &error), &error);
            require(mongoc_client_session_commit_transaction(session, nullptr, &error), &error);
        }
    }
    mongoc_collection_destroy(receipts);
    mongoc_collection_destroy(target);
    mongoc_client_session_destroy(session);
    mongoc_client_pool_push(copy->pool, client);
    return nullptr;
}

static mongoc_client_pool_t *open_pool(const char *address) {
    bson_error_t error;
    mongoc_uri_t *uri = mongoc_uri_new_with_error(address, &error);
    require(uri, &error);
    mongoc_write_concern_t *durable = mongoc_write_concern_new();
    mongoc_write_concern_set_w(durable, MONGOC_WRITE_CONCERN_W_MAJORITY);
    mongoc_write_concern_set_journal(durable, true);
    mongoc_uri_set_write_concern(uri, durable);
    // A retryable write costs the server a record of each statement.
    mongoc_uri_set_option_as_bool(uri, MONGOC_URI_RETRYWRITES, false);
    mongoc_client_pool_t *pool = mongoc_client_pool_new(uri);
    mongoc_write_concern_destroy(durable);
    mongoc_uri_destroy(uri);
    return pool;
}

static mongoc_cursor_t *open_source(mongoc_client_t *client, const char *database) {
    g_autoptr(mongoc_collection_t) source = mongoc_client_get_collection(client, database, "source");
    g_autoptr(bson_t) everything = bson_new();
    g_autoptr(bson_t) options =
        json("{'batchSize': %d, 'sort': {'%s': 1}}", batch_size, id_order ? "_id" : "$natural");
    return mongoc_collection_find_with_opts(source, everything, options, nullptr);
}

int main(int count, char **arguments) {
    g_autoptr(GOptionContext) usage = g_option_context_new("URI DATABASE");
    g_option_context_set_summary(usage, "Copies `source` to `target`. Transactions need `target` and "
                                        "`receipts` to exist.");
    g_option_context_add_main_entries(usage, OPTIONS, nullptr);
    if (!g_option_context_parse(usage, &count, &arguments, nullptr) || count != 3 || threads < 1 ||
        batch_size < 0) {
        give_up("%s", g_option_context_get_help(usage, true, nullptr));
    }
    if (batch_size == 0) {
        batch_size = transactions ? 2'000 : 10'000; // the fastest that were measured, on two cores
    }
    mongoc_init();
    Copy copy = {.pool = open_pool(arguments[1]), .database = arguments[2]};
    mongoc_client_t *reader = mongoc_client_pool_pop(copy.pool);
    copy.cursor = open_source(reader, copy.database);

    g_autoptr(GPtrArray) copiers = g_ptr_array_new();
    for (int i = 0; i < threads; i++) {
        g_ptr_array_add(copiers, g_thread_new("copier", copy_batches, &copy));
    }
    for (unsigned i = 0; i < copiers->len; i++) {
        g_thread_join(copiers->pdata[i]);
    }
    // The pool is left to the exit: destroying it waits half a second for its monitor thread.
    _exit(EXIT_SUCCESS);
}
