#include "reader_node/throttle/lag.h"

#include "shared/base/threads.h"

typedef struct {
    mongoc_server_description_t **each;
    size_t count;
} Servers;

static void servers_release(Servers *servers) {
    mongoc_server_descriptions_destroy_all(servers->each, servers->count);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Servers, servers_release)

static Servers servers_of(mongoc_client_pool_t *pool) {
    Servers servers = {};
    mongoc_client_t *client = mongoc_client_pool_pop(pool);
    servers.each = mongoc_client_get_server_descriptions(client, &servers.count);
    mongoc_client_pool_push(pool, client);
    return servers;
}

static bool is_of_type(const mongoc_server_description_t *server, const char *type) {
    return g_str_equal(mongoc_server_description_type(server), type);
}

static const mongoc_server_description_t *first_of_type(Servers servers, const char *type) {
    for (size_t index = 0; index < servers.count; index++) {
        if (is_of_type(servers.each[index], type)) {
            return servers.each[index];
        }
    }
    return nullptr;
}

static Value hello_of(const mongoc_server_description_t *server) {
    return value_of_bson(mongoc_server_description_hello_response(server));
}

static LagSample sample_of(const mongoc_server_description_t *server) {
    return (LagSample){mongoc_server_description_last_update_time(server) / 1000,
                       value_integer(value_at_path(hello_of(server), "lastWrite.lastWriteDate"))};
}

static bool names_others(const mongoc_server_description_t *primary) {
    return !value_missing(value_field(value_field(hello_of(primary), "hosts"), "1")) ||
           !value_empty(value_field(hello_of(primary), "passives"));
}

// Given one host and no `replicaSet`, the driver looks for no others. Like a connection's own pool, this one
// lasts as long as the process.
static mongoc_client_pool_t *scouts_for(Connection *connection) {
    static Monitor monitor = MONITOR_INIT;
    static GHashTable *pools;
    LOCKED(&monitor);
    pools = pools ? pools : g_hash_table_new(nullptr, nullptr);
    if (!g_hash_table_contains(pools, connection)) {
        mongoc_uri_t *uri = mongoc_uri_copy(connection->uri);
        mongoc_uri_set_option_as_bool(uri, MONGOC_URI_DIRECTCONNECTION, false);
        g_hash_table_insert(pools, connection, mongoc_client_pool_new(uri));
        mongoc_uri_destroy(uri);
    }
    return g_hash_table_lookup(pools, connection);
}

int64_t lag_of_sample(const LagWatch *watch, LagSample secondary) {
    int64_t heard_later = MAX(watch->primary.heard_at - secondary.heard_at, 0);
    // The first write after an idle spell moves the primary's time on by all of that spell.
    bool may_have_been_level = heard_later > 0 && watch->earlier_primary.heard_at != 0 &&
                               secondary.last_write >= watch->earlier_primary.last_write;
    return may_have_been_level ? 0 : MAX(watch->primary.last_write - secondary.last_write - heard_later, 0);
}

static Lag greatest_lag(LagWatch *watch, LagSample primary, Servers servers) {
    if (primary.heard_at != watch->primary.heard_at) {
        watch->earlier_primary = watch->primary;
        watch->primary = primary;
    }
    Lag lag = {};
    for (size_t index = 0; index < servers.count; index++) {
        const mongoc_server_description_t *server = servers.each[index];
        double seconds =
            is_of_type(server, "RSSecondary") ? (double)lag_of_sample(watch, sample_of(server)) / 1000 : 0;
        if (seconds > lag.seconds) {
            lag.seconds = seconds;
            g_strlcpy(lag.member, mongoc_server_description_host(server)->host_and_port, sizeof lag.member);
        }
    }
    return lag;
}

Lag lag_look(LagWatch *watch) {
    g_auto(Servers) servers = servers_of(watch->scouts ? watch->scouts : watch->connection->pool);
    if (first_of_type(servers, "Mongos") || first_of_type(servers, "LoadBalancer")) {
        return (Lag){.obstacle = "a router does not show its shards' members"};
    }
    const mongoc_server_description_t *primary = first_of_type(servers, "RSPrimary");
    if (!primary) {
        return (Lag){};
    }
    if (servers.count == 1 && names_others(primary)) {
        if (mongoc_uri_get_option_as_bool(watch->connection->uri, MONGOC_URI_DIRECTCONNECTION, false)) {
            return (Lag){.obstacle = "`directConnection=true` hides the other members"};
        }
        watch->scouts = scouts_for(watch->connection);
    }
    return greatest_lag(watch, sample_of(primary), servers);
}
