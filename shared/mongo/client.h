// One thread's use of a connection. Each call is one try. Commands go to the primary, and every write is
// acknowledged by a majority and journaled, whatever the URI says.
#pragma once

#include "shared/mongo/connection.h"
#include "shared/mongo/failure.h"

typedef struct {
    Connection *connection;
    mongoc_client_t *driver;
    mongoc_client_session_t *session;
    bool knows_time; // see freshness.h
} Client;

Client client_open(Connection *connection);

// Aborts an open transaction.
void client_close(Client *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_close)

// Both return the reply, or nullptr. A write's reply may still hold `writeErrors`.
bson_t *client_read(Client *client, const char *database, const bson_t *command, Error *error);
bson_t *client_write(Client *client, const char *database, const bson_t *command, Error *error);

// Acknowledged by the primary alone, so a failover may undo it. For a write that counts only once a later,
// durable one has found it in place.
bson_t *client_write_tentatively(Client *client, const char *database, const bson_t *command, Error *error);

// Fails with the first of a reply's `writeErrors`.
bool reply_check_writes(const bson_t *reply, Error *error);

// Whether the connection leads to a sharded cluster's router, or to a load balancer in front of some.
bool client_is_routed(const Client *client, bool *routed, Error *error);

bool client_start_session(Client *client, Error *error);
bool client_start_causal_session(Client *client, Error *error); // whose reads never go back in time
bool client_begin(Client *client, Error *error);
bool client_commit(Client *client, Error *error);
void client_abort(Client *client); // if a transaction is open
bool client_in_transaction(const Client *client);

typedef mongoc_cursor_t Cursor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cursor, mongoc_cursor_destroy)

typedef enum {
    READ_PRIMARY,
    READ_AS_URI_SAYS,
} ReadFrom;

// `options` may be nullptr.
Cursor *client_find(Client *client, const char *database, const char *collection, const bson_t *filter,
                    const bson_t *options, ReadFrom from);

Cursor *client_aggregate(Client *client, const char *database, const char *collection, const bson_t *stages,
                         const bson_t *options, ReadFrom from);

// At the end, `*document` is missing. It is valid until the next call.
bool cursor_next(Cursor *cursor, Value *document, Error *error);

// Copies what is left in the cursor into an array of bson_t, and destroys the cursor.
GPtrArray *cursor_drain(Cursor *cursor, Error *error);
