#include "shared/mongo/sessions.h"

#include "shared/node/log.h"

static bool logs_in(const Connection *connection) {
    return mongoc_uri_get_username(connection->uri) || mongoc_uri_get_auth_mechanism(connection->uri);
}

// The server lists only the user's own sessions, and the one that asks is among them.
static bool learn_user(Client *client, Error *error) {
    g_autoptr(bson_t) command =
        BCON_NEW("aggregate", BCON_INT32(1), "pipeline", "[", "{", "$listLocalSessions", "{", "}", "}", "{",
                 "$limit", BCON_INT32(1), "}", "]", "cursor", "{", "}");
    g_autoptr(bson_t) reply = client_read(client, "admin", command, error);
    if (!reply) {
        return false;
    }
    Value first = value_field(value_at_path(value_of_bson(reply), "cursor.firstBatch"), "0");
    bson_t *user = bson_new();
    value_append_to(user, "uid", value_at_path(first, "_id.uid"));
    bson_t *none = nullptr;
    if (!atomic_compare_exchange_strong(&client->connection->user, &none, user)) {
        bson_destroy(user);
    }
    return true;
}

// With its id alone, the server would look for the session among the killer's own.
bson_t *session_identify(Client *client, Error *error) {
    Connection *connection = client->connection;
    if (logs_in(connection) && !connection->user && !learn_user(client, error)) {
        return nullptr;
    }
    bson_t *session = bson_copy(mongoc_client_session_get_lsid(client->session));
    if (connection->user) {
        bson_concat(session, connection->user);
    }
    return session;
}

bool session_kill(Client *client, Value session, Error *error) {
    g_autoptr(bson_t) id = value_to_bson(session);
    g_autoptr(bson_t) command = BCON_NEW("killSessions", "[", BCON_DOCUMENT(id), "]");
    g_autoptr(bson_t) reply = client_read(client, "admin", command, error);
    if (reply || error->server_code != SERVER_UNAUTHORIZED) {
        return reply;
    }
    if (!atomic_exchange(&client->connection->has_failed_to_kill, true)) {
        LOG_WARNING_EVENT("database.unprivileged", nullptr, nullptr,
                          "the user at %s lacks the privilege killAnySession, so a transaction that another "
                          "user's node has left open holds up the job for a minute",
                          client->connection->label);
    }
    return true;
}
