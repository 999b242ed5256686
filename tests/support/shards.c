#include "tests/support/shards.h"

#include "tests/support/driver.h"
#include "tests/support/replica_set.h"

static char *folder;
static ReplicaSet *config;
static ReplicaSet *shard;
static Mongod *router;

static void add_root(const char *uri) {
    g_autoptr(mongoc_client_t) client = db_connect(uri);
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    db_do(admin, "{'createUser': 'tester', 'pwd': 'root', 'roles': ['root']}");
    // This client is now shut out, and the driver would warn that it cannot end its sessions.
    mongoc_client_reset(client);
}

// The configuration server is one of the two shards, which saves a process.
static void start(bool guarded) {
    folder = scratch_new();
    g_autofree char *key = g_uuid_string_random();
    g_autofree char *key_file = file_put(folder, "key", g_strdelimit(key, "-", '0'));
    // Without it, each list of arguments ends here.
    const char *locking = guarded ? "--keyFile" : nullptr;
    config = replica_set_start(
        folder, (ReplicaSetOptions){
                    .name = "first", .members = 1, .arguments = WORDS("--configsvr", locking, key_file)});
    shard = replica_set_start(
        folder, (ReplicaSetOptions){
                    .name = "second", .members = 1, .arguments = WORDS("--shardsvr", locking, key_file)});
    router = mongos_launch(folder, config->hosts, WORDS(locking, key_file));
    if (guarded) {
        add_root(router->uri);
    }
    g_autofree char *uri = g_strdup_printf("mongodb://%s127.0.0.1:%d/?directConnection=false",
                                           guarded ? "tester:root@" : "", router->port);
    g_autoptr(mongoc_client_t) client = db_connect(uri);
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    db_do(admin, "{'balancerStop': 1}");
    db_do(admin, "{'transitionFromDedicatedConfigServer': 1}");
    db_do(admin, "{'addShard': '%s'}", shard->hosts);
    g_setenv("TEST_MONGO_URI", uri, true);
}

int shards_start(void **) {
    start(false);
    return 0;
}

int shards_start_guarded(void **) {
    start(true);
    return 0;
}

int shards_stop(void **) {
    g_clear_pointer(&router, mongod_free);
    g_clear_pointer(&shard, replica_set_free);
    g_clear_pointer(&config, replica_set_free);
    g_clear_pointer(&folder, scratch_remove);
    return 0;
}

static const char *other_shard(Fixture *fixture) {
    g_autoptr(mongoc_client_t) client = db_connect(db_test_uri());
    g_autoptr(mongoc_database_t) settings = mongoc_client_get_database(client, "config");
    bool is_on_second =
        db_count(settings, "databases", "{'_id': '%s', 'primary': 'second'}", fixture->db_name);
    return is_on_second ? "config" : "second";
}

void shard_move_range(Fixture *fixture, const char *collection, const char *field, const char *cut) {
    const char *name = fixture_text(fixture, "@db.%s", collection);
    db_do(fixture->admin, "{'split': '%s', 'middle': {'%s': %s}}", name, field, cut);
    db_do(fixture->admin, "{'moveChunk': '%s', 'find': {'%s': %s}, 'to': '%s'}", name, field, cut,
          other_shard(fixture));
}

void shard_by_range(Fixture *fixture, const char *collection, const char *field, const char *cut) {
    if (!g_str_equal(field, "_id")) {
        db_do(fixture->db, "{'createIndexes': '%s', 'indexes': [{'key': {'%s': 1}, 'name': '%s_1'}]}",
              collection, field, field);
    }
    db_do(fixture->admin, "{'shardCollection': '%s.%s', 'key': {'%s': 1}}", fixture->db_name, collection,
          field);
    shard_move_range(fixture, collection, field, cut);
}

void shard_by_hash(Fixture *fixture, const char *collection, const char *field) {
    db_do(fixture->admin, "{'shardCollection': '%s.%s', 'key': {'%s': 'hashed'}}", fixture->db_name,
          collection, field);
}
