#include "shared/mongo/freshness.h"

// The server waits in silence, so it gets short turns.
constexpr int32_t TURN_MS = 1000;
constexpr int SERVER_TIME_EXPIRED = 50;

static bool may_lag(const Client *client, ReadFrom from, bool *lags, Error *error) {
    const mongoc_uri_t *uri = client->connection->uri;
    const char *level = mongoc_read_concern_get_level(mongoc_uri_get_read_concern(uri));
    if (from == READ_AS_URI_SAYS &&
        (level || mongoc_read_prefs_get_mode(mongoc_uri_get_read_prefs_t(uri)) != MONGOC_READ_PRIMARY)) {
        *lags = g_strcmp0(level, MONGOC_READ_CONCERN_LEVEL_LINEARIZABLE) != 0;
        return true;
    }
    return client_is_routed(client, lags, error);
}

// A count visits every shard of the collection, and reads nothing.
static bool learn_time(Client *client, const char *database, const char *collection, Error *error) {
    if (!client->session && !client_start_causal_session(client, error)) {
        return false;
    }
    g_autoptr(bson_t) count = BCON_NEW("count", BCON_UTF8(collection));
    g_autoptr(bson_t) reply = client_read(client, database, count, error);
    client->knows_time = reply;
    return reply;
}

bool freshness_await(Client *client, const char *database, const char *collection, ReadFrom from,
                     bson_t *options, Error *error) {
    bool lags = false;
    if (!may_lag(client, from, &lags, error)) {
        return false;
    }
    if (!lags) {
        return true;
    }
    if (!client->knows_time && !learn_time(client, database, collection, error)) {
        return false;
    }
    // On the read itself, a time limit would hold for the cursor's whole life.
    g_autoptr(bson_t) any = bson_new();
    g_autoptr(bson_t) briefly = BCON_NEW("limit", BCON_INT64(1), "maxTimeMS", BCON_INT64(TURN_MS),
                                         "projection", "{", "_id", BCON_INT32(1), "}");
    g_autoptr(Cursor) probe = client_find(client, database, collection, any, briefly, from);
    if (cursor_next(probe, &(Value){}, error)) {
        BSON_APPEND_INT32(options, "serverId", (int32_t)mongoc_cursor_get_hint(probe));
        return true;
    }
    if (error->server_code == SERVER_TIME_EXPIRED) {
        error_set(error, ERROR_TRANSIENT, nullptr,
                  "the member that is read from has not caught up with its primary; if it lags for good, "
                  "leave it out of the URI's readPreference");
        error->server_code = SERVER_UNREACHABLE;
    }
    return false;
}
