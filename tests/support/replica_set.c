#include "tests/support/replica_set.h"

#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/waiting.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(mongoc_server_description_t, mongoc_server_description_destroy)

typedef enum {
    ROLE_NONE,
    ROLE_SECONDARY,
    ROLE_PRIMARY
} Role;

static Role role_of(const Mongod *member) {
    g_autoptr(mongoc_client_t) client = db_connect(member->uri);
    g_autoptr(mongoc_server_description_t) server =
        mongoc_client_select_server(client, false, nullptr, nullptr);
    if (!server) {
        return ROLE_NONE;
    }
    Value hello = value_of_bson(mongoc_server_description_hello_response(server));
    if (value_integer(value_field(hello, "secondary"))) {
        return ROLE_SECONDARY;
    }
    return strcmp(mongoc_server_description_type(server), "RSPrimary") == 0 ? ROLE_PRIMARY : ROLE_NONE;
}

static Mongod *settled_primary(const ReplicaSet *set) {
    Mongod *primary = nullptr;
    for (int i = 0; i < set->size; i++) {
        if (set->members[i] == set->frozen || !process_running(set->members[i]->process)) {
            continue;
        }
        Role role = role_of(set->members[i]);
        if (role == ROLE_NONE || (role == ROLE_PRIMARY && primary)) {
            return nullptr;
        }
        primary = role == ROLE_PRIMARY ? set->members[i] : primary;
    }
    return primary;
}

Mongod *replica_set_primary(const ReplicaSet *set) {
    Mongod *primary = nullptr;
    WAIT_UNTIL((primary = settled_primary(set)));
    return primary;
}

ReplicaSet *replica_set_start(const char *folder, ReplicaSetOptions options) {
    g_assert(options.members >= 1 && options.members <= REPLICA_SET_MOST_MEMBERS);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "--replSet", options.name, nullptr);
    if (options.arguments) {
        g_strv_builder_addv(words, (const char **)options.arguments);
    }
    g_auto(GStrv) arguments = g_strv_builder_end(words);

    ReplicaSet *set = g_new0(ReplicaSet, 1);
    const char *address = options.address ? options.address : "127.0.0.1";
    g_autoptr(GString) hosts = g_string_new("");
    g_autoptr(GString) members = g_string_new("");
    for (; set->size < options.members; set->size++) {
        Mongod *member = mongod_launch(folder, options.address, (const char *const *)arguments);
        set->members[set->size] = member;
        const char *comma = set->size ? "," : "";
        g_string_append_printf(hosts, "%s%s:%d", comma, address, member->port);
        g_string_append_printf(members, "%s{'_id': %d, 'host': '%s:%d'}", comma, set->size, address,
                               member->port);
    }
    set->uri = g_strdup_printf("mongodb://%s/?replicaSet=%s", hosts->str, options.name);
    set->hosts = g_strdup_printf("%s/%s", options.name, hosts->str);

    g_autoptr(mongoc_client_t) client = db_connect(set->members[0]->uri);
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    db_do(admin, "{'replSetInitiate': {'_id': '%s', 'configsvr': %s, 'members': [%s], 'settings': {%s}}}",
          options.name, g_strv_contains((const char *const *)arguments, "--configsvr") ? "true" : "false",
          members->str, options.settings ? options.settings : "");
    replica_set_primary(set);
    return set;
}

void replica_set_free(ReplicaSet *set) {
    for (int i = 0; i < set->size; i++) {
        mongod_free(set->members[i]);
    }
    g_free(set->uri);
    g_free(set->hosts);
    g_free(set);
}
