#include "tests/chaos/cluster.h"

#include "tests/chaos/gateway.h"
#include "tests/chaos/hosts.h"
#include "tests/support/driver.h"
#include "tests/support/testing.h"

Cluster *cluster_start(const char *folder, int members) {
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->set = replica_set_start(
        folder,
        (ReplicaSetOptions){.name = "chaos",
                            .members = members,
                            .arguments = WORDS("--wiredTigerCacheSizeGB", "0.25", "--oplogSize", "64"),
                            .settings = "'electionTimeoutMillis': 2000, 'heartbeatIntervalMillis': 500",
                            .address = hosts_are_made() ? hosts_server_address() : nullptr});
    if (members > 1) {
        // The set may take longer to do without a silent primary than a node waits by default.
        cluster->node_uri =
            g_strconcat(cluster->set->uri, "&appName=node&serverSelectionTimeoutMS=120000", nullptr);
    } else {
        const char *address = hosts_server_address();
        cluster->node_uri = g_strdup_printf("mongodb://%s:%d/?directConnection=true&appName=node", address,
                                            gateway_start(address, cluster->set->members[0]->port));
    }
    cluster_find_primary(cluster);
    return cluster;
}

static void disconnect(Cluster *cluster) {
    g_clear_pointer(&cluster->admin, mongoc_database_destroy);
    g_clear_pointer(&cluster->bank, mongoc_database_destroy);
    g_clear_pointer(&cluster->repository, mongoc_database_destroy);
    if (cluster->client) {
        // Its server may be dead, and the driver would warn that it cannot end its sessions.
        mongoc_client_reset(cluster->client);
    }
    g_clear_pointer(&cluster->client, mongoc_client_destroy);
}

void cluster_free(Cluster *cluster) {
    disconnect(cluster);
    replica_set_free(cluster->set);
    g_free(cluster->node_uri);
    g_free(cluster);
}

void cluster_find_primary(Cluster *cluster) {
    disconnect(cluster);
    cluster->primary = replica_set_primary(cluster->set);
    cluster->client = db_connect(cluster->primary->uri);
    cluster->admin = mongoc_client_get_database(cluster->client, "admin");
    cluster->bank = mongoc_client_get_database(cluster->client, "bank");
    cluster->repository = mongoc_client_get_database(cluster->client, "chunkline");
}

void cluster_wipe(Cluster *cluster) {
    cluster_find_primary(cluster);
    // A dead worker's transaction that found its receipt gone would hold up the drop. This may interrupt
    // itself.
    g_autoptr(bson_t) kill_sessions = json("{'killAllSessions': []}");
    mongoc_database_command_simple(cluster->admin, kill_sessions, nullptr, nullptr, nullptr);
    db_do(cluster->bank, "{'dropDatabase': 1}");
    db_do(cluster->repository, "{'dropDatabase': 1}");
}

static int64_t set_fail_point(const Cluster *cluster, const char *mode, const char *how) {
    int64_t hits = 0;
    for (int index = 0; index < cluster->set->size; index++) {
        const Mongod *member = cluster->set->members[index];
        if (!process_running(member->process)) {
            continue;
        }
        g_autoptr(mongoc_client_t) client = db_connect(member->uri);
        g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
        g_autoptr(bson_t) reply =
            db_ask(admin,
                   "{'configureFailPoint': 'failCommand', 'mode': '%s', 'data': {'appName': 'node', "
                   "'failCommands': ['insert', 'update', 'delete', 'findAndModify', 'commitTransaction', "
                   "'create', 'createIndexes', 'renameCollection', 'drop'], %s}}",
                   mode, how);
        hits += value_integer(value_field(value_of_bson(reply), "count"));
    }
    return hits;
}

int64_t cluster_calm(const Cluster *cluster) {
    return set_fail_point(cluster, "off", "'blockConnection': false");
}

int64_t cluster_slow_down(const Cluster *cluster) {
    return set_fail_point(cluster, "alwaysOn", "'blockConnection': true, 'blockTimeMS': 20");
}

int64_t cluster_fail_writes(const Cluster *cluster, const char *how) {
    return set_fail_point(cluster, "alwaysOn", how);
}
