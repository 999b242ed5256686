#include "shared/mongo/client.h"

typedef mongoc_write_concern_t WriteConcern;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WriteConcern, mongoc_write_concern_destroy)
typedef mongoc_read_concern_t ReadConcern;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadConcern, mongoc_read_concern_destroy)
typedef mongoc_read_prefs_t ReadPreference;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadPreference, mongoc_read_prefs_destroy)

Client client_open(Connection *connection) {
    return (Client){.connection = connection, .driver = mongoc_client_pool_pop(connection->pool)};
}

void client_close(Client *client) {
    if (client->driver) {
        mongoc_client_session_destroy(client->session);
        mongoc_client_pool_push(client->connection->pool, client->driver);
    }
    *client = (Client){};
}

static WriteConcern *durable(const Client *client) {
    WriteConcern *concern = mongoc_write_concern_new();
    mongoc_write_concern_set_wmajority(concern, (int32_t)MAX(client->connection->patience_ms, 10'000));
    mongoc_write_concern_set_journal(concern, true);
    return concern;
}

static ReadConcern *newest() {
    ReadConcern *concern = mongoc_read_concern_new();
    mongoc_read_concern_set_level(concern, MONGOC_READ_CONCERN_LEVEL_LOCAL);
    return concern;
}

static bson_t *options_with_session(const Client *client, const bson_t *others) {
    bson_t *options = others ? bson_copy(others) : bson_new();
    if (client->session) {
        mongoc_client_session_append(client->session, options, nullptr);
    }
    return options;
}

static void note_round_trip(Connection *connection, int64_t microseconds) {
    int64_t shortest = connection->round_trip_us;
    if (shortest == 0 || microseconds < shortest) {
        connection->round_trip_us = microseconds;
    }
}

static bson_t *run(Client *client, const char *database, const bson_t *command, const bson_t *options,
                   Error *error) {
    bson_t reply;
    bson_error_t cause;
    int64_t sent_at = g_get_monotonic_time();
    bool done =
        mongoc_client_command_with_opts(client->driver, database, command, nullptr, options, &reply, &cause);
    if (done) {
        note_round_trip(client->connection, g_get_monotonic_time() - sent_at);
    }
    Value concern_error = value_field(value_of_bson(&reply), "writeConcernError");
    if (!done) {
        failure_of_driver(error, &cause, &reply);
    } else if (!value_missing(concern_error)) {
        failure_of_server(error, concern_error);
        error->kind = ERROR_TRANSIENT;
        done = false;
    }
    bson_t *result = done ? bson_copy(&reply) : nullptr;
    bson_destroy(&reply);
    return result;
}

bson_t *client_read(Client *client, const char *database, const bson_t *command, Error *error) {
    g_autoptr(bson_t) options = options_with_session(client, nullptr);
    return run(client, database, command, options, error);
}

bson_t *client_write(Client *client, const char *database, const bson_t *command, Error *error) {
    g_autoptr(bson_t) options = options_with_session(client, nullptr);
    if (!client_in_transaction(client)) {
        g_autoptr(WriteConcern) concern = durable(client);
        mongoc_write_concern_append(concern, options);
    }
    return run(client, database, command, options, error);
}

bson_t *client_write_tentatively(Client *client, const char *database, const bson_t *command, Error *error) {
    g_autoptr(bson_t) options = options_with_session(client, nullptr);
    BCON_APPEND(options, "writeConcern", "{", "w", BCON_INT32(1), "j", BCON_BOOL(false), "}");
    return run(client, database, command, options, error);
}

bool reply_check_writes(const bson_t *reply, Error *error) {
    Value first = value_field(value_field(value_of_bson(reply), "writeErrors"), "0");
    if (!value_missing(first)) {
        failure_of_server(error, first);
    }
    return value_missing(first);
}

bool client_is_routed(const Client *client, bool *routed, Error *error) {
    bson_error_t cause;
    mongoc_server_description_t *server = mongoc_client_select_server(client->driver, true, nullptr, &cause);
    if (!server) {
        failure_of_driver(error, &cause, nullptr);
        return false;
    }
    const char *type = mongoc_server_description_type(server);
    *routed = g_str_equal(type, "Mongos") || g_str_equal(type, "LoadBalancer");
    mongoc_server_description_destroy(server);
    return true;
}

static bool start_session(Client *client, bool causal, Error *error) {
    mongoc_session_opt_t *options = mongoc_session_opts_new();
    mongoc_session_opts_set_causal_consistency(options, causal);
    bson_error_t cause;
    client->session = mongoc_client_start_session(client->driver, options, &cause);
    mongoc_session_opts_destroy(options);
    if (!client->session) {
        failure_of_driver(error, &cause, nullptr);
    }
    return client->session;
}

bool client_start_session(Client *client, Error *error) {
    return start_session(client, false, error);
}

bool client_start_causal_session(Client *client, Error *error) {
    return start_session(client, true, error);
}

bool client_begin(Client *client, Error *error) {
    g_autoptr(WriteConcern) write_concern = durable(client);
    g_autoptr(ReadConcern) read_concern = newest();
    g_autoptr(ReadPreference) primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_transaction_opt_t *options = mongoc_transaction_opts_new();
    mongoc_transaction_opts_set_write_concern(options, write_concern);
    mongoc_transaction_opts_set_read_concern(options, read_concern);
    mongoc_transaction_opts_set_read_prefs(options, primary);
    bson_error_t cause;
    bool begun = mongoc_client_session_start_transaction(client->session, options, &cause);
    mongoc_transaction_opts_destroy(options);
    if (!begun) {
        failure_of_driver(error, &cause, nullptr);
    }
    return begun;
}

bool client_commit(Client *client, Error *error) {
    bson_t reply;
    bson_error_t cause;
    bool committed = mongoc_client_session_commit_transaction(client->session, &reply, &cause);
    if (!committed) {
        failure_of_driver(error, &cause, &reply);
    }
    bson_destroy(&reply);
    return committed;
}

void client_abort(Client *client) {
    if (client_in_transaction(client)) {
        mongoc_client_session_abort_transaction(client->session, nullptr);
    }
}

bool client_in_transaction(const Client *client) {
    return client->session && mongoc_client_session_in_transaction(client->session);
}

typedef mongoc_collection_t Handle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handle, mongoc_collection_destroy)

static Handle *handle_for(const Client *client, const char *database, const char *collection, ReadFrom from) {
    Handle *handle = mongoc_client_get_collection(client->driver, database, collection);
    if (from == READ_PRIMARY) {
        g_autoptr(ReadPreference) primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
        g_autoptr(ReadConcern) concern = newest();
        mongoc_collection_set_read_prefs(handle, primary);
        mongoc_collection_set_read_concern(handle, concern);
    }
    return handle;
}

Cursor *client_find(Client *client, const char *database, const char *collection, const bson_t *filter,
                    const bson_t *options, ReadFrom from) {
    g_autoptr(Handle) handle = handle_for(client, database, collection, from);
    g_autoptr(bson_t) all_options = options_with_session(client, options);
    return mongoc_collection_find_with_opts(handle, filter, all_options, nullptr);
}

Cursor *client_aggregate(Client *client, const char *database, const char *collection, const bson_t *stages,
                         const bson_t *options, ReadFrom from) {
    g_autoptr(Handle) handle = handle_for(client, database, collection, from);
    g_autoptr(bson_t) all_options = options_with_session(client, options);
    return mongoc_collection_aggregate(handle, MONGOC_QUERY_NONE, stages, all_options, nullptr);
}

bool cursor_next(Cursor *cursor, Value *document, Error *error) {
    const bson_t *found = nullptr;
    *document = mongoc_cursor_next(cursor, &found) ? value_of_bson(found) : (Value){};
    bson_error_t cause;
    const bson_t *reply = nullptr;
    if (value_missing(*document) && mongoc_cursor_error_document(cursor, &cause, &reply)) {
        failure_of_driver(error, &cause, reply);
        return false;
    }
    return true;
}

GPtrArray *cursor_drain(Cursor *cursor, Error *error) {
    g_autoptr(Cursor) owned = cursor;
    g_autoptr(GPtrArray) documents = document_list_new();
    Value document;
    while (cursor_next(owned, &document, error)) {
        if (value_missing(document)) {
            return g_steal_pointer(&documents);
        }
        g_ptr_array_add(documents, value_to_bson(document));
    }
    return nullptr;
}
