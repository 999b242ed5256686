// Stands in for shared/mongo/client.c and the driver.
#include "shared/mongo/client.h"

#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/stand_ins/requests.h"
#include "tests/simulation/world/world.h"

typedef struct {
    int64_t number;
    bson_t *id;
    Transaction *transaction; // that the client takes to be open
} Session;

typedef struct {
    bson_t *reply; // nullptr after an error
    Error error;
    Field at;
} Found;

static Session *session_of(const Client *client) {
    return (Session *)client->session;
}

static bson_t *ask_as(const Client *client, const bson_t *command, bool durable, Error *error) {
    return request_send(
        (Request){command, client->session ? session_of(client)->transaction : nullptr, durable}, error);
}

REPLACE(client_open);
Client simulated_client_open(Connection *connection) {
    return (Client){.connection = connection};
}

REPLACE(client_close);
void simulated_client_close(Client *client) {
    if (client->session) {
        client_abort(client);
        bson_destroy(session_of(client)->id);
        g_free(client->session);
    }
    *client = (Client){};
}

REPLACE(client_read);
bson_t *simulated_client_read(Client *client, const char *, const bson_t *command, Error *error) {
    return ask_as(client, command, false, error);
}

REPLACE(client_write);
bson_t *simulated_client_write(Client *client, const char *, const bson_t *command, Error *error) {
    return ask_as(client, command, true, error);
}

REPLACE(client_write_tentatively);
bson_t *simulated_client_write_tentatively(Client *client, const char *, const bson_t *command,
                                           Error *error) {
    return ask_as(client, command, false, error);
}

REPLACE(client_start_session);
bool simulated_client_start_session(Client *client, Error *) {
    Session *session = g_new0(Session, 1);
    session->number = 1 + (int64_t)(random_bits() >> 24);
    session->id = BCON_NEW("id", BCON_INT64(session->number));
    client->session = (mongoc_client_session_t *)session;
    return true;
}

REPLACE(client_begin);
bool simulated_client_begin(Client *client, Error *) {
    session_of(client)->transaction = transaction_new(session_of(client)->number);
    return true;
}

static bool end_transaction(Client *client, const char *verb, Error *error) {
    g_autoptr(bson_t) command = BCON_NEW(BCON_UTF8(verb), BCON_INT32(1));
    g_autoptr(bson_t) reply = ask_as(client, command, true, error);
    session_of(client)->transaction = nullptr;
    return reply;
}

REPLACE(client_commit);
bool simulated_client_commit(Client *client, Error *error) {
    return end_transaction(client, "commitTransaction", error);
}

REPLACE(client_abort);
void simulated_client_abort(Client *client) {
    if (client_in_transaction(client)) {
        end_transaction(client, "abortTransaction", &(Error){});
    }
}

REPLACE(client_in_transaction);
bool simulated_client_in_transaction(const Client *client) {
    return client->session && session_of(client)->transaction;
}

REPLACE(client_find);
Cursor *simulated_client_find(Client *client, const char *, const char *collection, const bson_t *filter,
                              const bson_t *options, ReadFrom) {
    g_autoptr(bson_t) command = BCON_NEW("find", BCON_UTF8(collection), "filter", BCON_DOCUMENT(filter));
    if (options) {
        bson_concat(command, options);
    }
    Found *found = g_new0(Found, 1);
    found->reply = ask_as(client, command, false, &found->error);
    return (Cursor *)found;
}

REPLACE(cursor_next);
bool simulated_cursor_next(Cursor *cursor, Value *document, Error *error) {
    Found *found = (Found *)cursor;
    if (!found->reply) {
        *error = found->error;
        return false;
    }
    bool more =
        value_next_field(value_of_bson(found->reply), &found->at) && g_str_equal(found->at.name, "found");
    *document = more ? found->at.value : (Value){};
    return true;
}

REPLACE(mongoc_cursor_destroy);
void simulated_mongoc_cursor_destroy(Cursor *cursor) {
    bson_destroy(((Found *)cursor)->reply);
    g_free(cursor);
}

REPLACE(mongoc_client_session_get_lsid);
const bson_t *simulated_mongoc_client_session_get_lsid(const mongoc_client_session_t *session) {
    return ((const Session *)session)->id;
}

REPLACE(mongoc_uri_get_option_as_int32);
int32_t simulated_mongoc_uri_get_option_as_int32(const mongoc_uri_t *, const char *, int32_t fallback) {
    return fallback;
}

// Nobody logs in.
REPLACE(mongoc_uri_get_username);
const char *simulated_mongoc_uri_get_username(const mongoc_uri_t *) {
    return nullptr;
}

REPLACE(mongoc_uri_get_auth_mechanism);
const char *simulated_mongoc_uri_get_auth_mechanism(const mongoc_uri_t *) {
    return nullptr;
}

REPLACE(connection_named);
Connection *simulated_connection_named(const char *, Error *) {
    return &world.process->connection;
}

REPLACE(connections_describe);
const char *simulated_connections_describe() {
    return world.process->connection.label;
}

REPLACE(cursor_drain);
GPtrArray *simulated_cursor_drain(Cursor *cursor, Error *error) {
    g_autoptr(Cursor) owned = cursor;
    g_autoptr(GPtrArray) documents = document_list_new();
    for (Value document; cursor_next(owned, &document, error);) {
        if (value_missing(document)) {
            return g_steal_pointer(&documents);
        }
        g_ptr_array_add(documents, value_to_bson(document));
    }
    return nullptr;
}
