#include "shared/mongo/store.h"

#include "shared/base/clock.h"
#include "shared/mongo/retry.h"

// Fails with the first write error that is not a duplicate key.
static bool check_writes(const bson_t *reply, Error *error) {
    FOR_EACH_FIELD (entry, value_field(value_of_bson(reply), "writeErrors")) {
        if (value_integer(value_field(entry.value, "code")) != SERVER_DUPLICATE_KEY) {
            failure_of_server(error, entry.value);
            return false;
        }
    }
    return true;
}

typedef bson_t *Run(Client *client, const char *database, const bson_t *command, Error *error);

static bson_t *run_patiently(Run *run, Collection collection, bson_t *command, Error *error) {
    g_autoptr(bson_t) owned = command;
    Retry retry = {};
    do {
        g_auto(Client) client = client_open(collection.connection);
        int64_t started_at = clock_ms();
        g_autoptr(bson_t) reply = run(&client, collection.database, owned, error);
        if (reply && check_writes(reply, error)) {
            return g_steal_pointer(&reply);
        }
        // An index build outlasts the socket's time limit and goes on, and the next try waits for it.
        int64_t limit = mongoc_uri_get_option_as_int32(collection.connection->uri, MONGOC_URI_SOCKETTIMEOUTMS,
                                                       MONGOC_DEFAULT_SOCKETTIMEOUTMS);
        if (bson_has_field(owned, "createIndexes") && clock_ms() - started_at > limit / 2) {
            retry = (Retry){};
        }
    } while (retry_after(&retry, collection.connection, error));
    return nullptr;
}

bson_t *store_read(Collection collection, bson_t *command, Error *error) {
    return run_patiently(client_read, collection, command, error);
}

bson_t *store_write(Collection collection, bson_t *command, Error *error) {
    return run_patiently(client_write, collection, command, error);
}

bool store_run(Collection collection, bson_t *command, int harmless, Error *error) {
    g_autoptr(bson_t) reply = store_write(collection, command, error);
    return reply || (harmless && error->server_code == harmless);
}

GPtrArray *store_find(Collection collection, bson_t *filter, bson_t *options, Error *error) {
    g_autoptr(bson_t) owned_filter = filter;
    g_autoptr(bson_t) owned_options = options;
    Retry retry = {};
    GPtrArray *found = nullptr;
    do {
        g_auto(Client) client = client_open(collection.connection);
        found = cursor_drain(client_find(&client, collection.database, collection.name, owned_filter,
                                         owned_options, READ_PRIMARY),
                             error);
    } while (!found && retry_after(&retry, collection.connection, error));
    return found;
}

bson_t *store_find_one(Collection collection, bson_t *filter, bson_t *options, Error *error) {
    bson_t *limited = options ? options : bson_new();
    BSON_APPEND_INT32(limited, "limit", 1);
    g_autoptr(GPtrArray) found = store_find(collection, filter, limited, error);
    if (!found) {
        return nullptr;
    }
    return found->len > 0 ? g_ptr_array_steal_index(found, 0) : bson_new();
}

bool store_insert(Collection collection, bson_t *documents, Error *error) {
    g_autoptr(bson_t) owned = documents;
    return store_run(collection,
                     BCON_NEW("insert", BCON_UTF8(collection.name), "documents", BCON_ARRAY(owned), "ordered",
                              BCON_BOOL(false)),
                     0, error);
}

int64_t store_update(Collection collection, bson_t *filter, bson_t *update, UpdateMode mode, Error *error) {
    g_autoptr(bson_t) owned_filter = filter;
    g_autoptr(bson_t) owned_update = update;
    g_autoptr(bson_t) statement = BCON_NEW("q", BCON_DOCUMENT(owned_filter),
                                           mode == UPDATE_OR_INSERT ? "upsert" : "multi", BCON_BOOL(true));
    Value change = value_of_bson(owned_update);
    change.type = bson_has_field(owned_update, "0") ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
    value_append_to(statement, "u", change);
    g_autoptr(bson_t) reply = store_write(
        collection,
        BCON_NEW("update", BCON_UTF8(collection.name), "updates", "[", BCON_DOCUMENT(statement), "]"), error);
    return reply ? value_integer(value_field(value_of_bson(reply), "n")) : -1;
}

bool store_delete(Collection collection, bson_t *filter, Error *error) {
    g_autoptr(bson_t) owned = filter;
    return store_run(collection,
                     BCON_NEW("delete", BCON_UTF8(collection.name), "deletes", "[", "{", "q",
                              BCON_DOCUMENT(owned), "limit", BCON_INT32(0), "}", "]"),
                     0, error);
}

bson_t *filter_ids_starting(bson_t *prefix) {
    g_autoptr(bson_t) least = prefix;
    g_autoptr(bson_t) most = bson_copy(least);
    BSON_APPEND_MAXKEY(most, "rest");
    return BCON_NEW("_id", "{", "$gt", BCON_DOCUMENT(least), "$lt", BCON_DOCUMENT(most), "}");
}

bson_t *filter_id_prefix(const char *name, const char *value) {
    return filter_ids_starting(BCON_NEW(name, BCON_UTF8(value)));
}

void array_push(bson_t *array, uint32_t index, bson_t *element) {
    char name[16];
    g_snprintf(name, sizeof name, "%u", index);
    bson_append_document(array, name, -1, element);
    bson_destroy(element);
}
