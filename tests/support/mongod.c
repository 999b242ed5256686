#include "tests/support/mongod.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"
#include "tests/support/waiting.h"

int free_loopback_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, size) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &size) != 0) {
        give_up("no free port: %s", g_strerror(errno));
    }
    close(probe);
    return ntohs(address.sin_port);
}

// Its own word counts, not an answer on the port, which another server might have taken meanwhile.
static bool listens(Process *server) {
    if (!process_running(server)) {
        give_up("%s did not start:\n%s%s", process_name(server), process_output(server), process_log(server));
    }
    return strstr(process_output(server), "Waiting for connections") != nullptr;
}

void mongod_restart(Mongod *mongod) {
    g_clear_pointer(&mongod->process, process_free);
    mongod->process = process_start(mongod->folder, (const char *const *)mongod->command, WORDS());
    WAIT_UNTIL(listens(mongod->process));
}

static Mongod *launch(const char *folder, const char *const *program, const char *address,
                      const char *const *arguments) {
    Mongod *mongod = g_new0(Mongod, 1);
    mongod->port = free_loopback_port();
    mongod->uri = g_strdup_printf("mongodb://127.0.0.1:%d/?directConnection=true", mongod->port);
    mongod->folder = g_strdup(folder);
    g_autofree char *port = g_strdup_printf("%d", mongod->port);
    g_autofree char *addresses = g_strjoin(",", "127.0.0.1", address, nullptr);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)program);
    g_strv_builder_add_many(words, "--bind_ip", addresses, "--port", port, "--nounixsocket", "--setParameter",
                            "enableTestCommands=1", "--setParameter", "diagnosticDataCollectionEnabled=false",
                            nullptr);
    if (arguments) {
        g_strv_builder_addv(words, (const char **)arguments);
    }
    mongod->command = g_strv_builder_end(words);
    mongod_restart(mongod);
    return mongod;
}

Mongod *mongod_launch(const char *folder, const char *address, const char *const *arguments) {
    g_autofree char *data = g_build_filename(folder, "mongod-XXXXXX", nullptr);
    if (!g_mkdtemp(data)) {
        give_up("%s: %s", data, g_strerror(errno));
    }
    return launch(folder, WORDS("mongod", "--dbpath", data), address, arguments);
}

Mongod *mongos_launch(const char *folder, const char *config_servers, const char *const *arguments) {
    return launch(folder, WORDS("mongos", "--configdb", config_servers), nullptr, arguments);
}

static GStrv arguments_of(const char *folder, MongodOptions options) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (!options.standalone) {
        g_strv_builder_add_many(words, "--replSet", "private", nullptr);
    }
    if (options.password) {
        // A key file turns authentication on, and a replica set must have one.
        g_autofree char *name = g_uuid_string_random();
        g_autofree char *key = g_uuid_string_random();
        g_autofree char *key_file = file_put(folder, name, g_strdelimit(key, "-", '0'));
        g_strv_builder_add_many(words, "--keyFile", key_file, nullptr);
    }
    if (options.arguments) {
        g_strv_builder_addv(words, (const char **)options.arguments);
    }
    return g_strv_builder_end(words);
}

static bool takes_writes(mongoc_database_t *admin) {
    g_autoptr(bson_t) hello = db_ask(admin, "{'hello': 1}");
    return value_integer(value_field(value_of_bson(hello), "isWritablePrimary"));
}

static void set_up(const Mongod *mongod, MongodOptions options) {
    g_autoptr(mongoc_client_t) client = db_connect(mongod->uri);
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    if (!options.standalone) {
        db_do(admin,
              "{'replSetInitiate': {'_id': 'private', 'members': [{'_id': 0, 'host': '127.0.0.1:%d'}]}}",
              mongod->port);
    }
    WAIT_UNTIL(takes_writes(admin));
    if (options.password) {
        db_do(admin, "{'createUser': 'tester', 'pwd': '%s', 'roles': ['root']}", options.password);
        // This client is now shut out, and the driver would warn that it cannot end its sessions.
        mongoc_client_reset(client);
    }
}

static char *uri_of(int port, MongodOptions options) {
    GString *uri = g_string_new("mongodb://");
    if (options.password) {
        g_autofree char *escaped = g_uri_escape_string(options.password, nullptr, false);
        g_string_append_printf(uri, "tester:%s@", escaped);
    }
    g_string_append_printf(uri, "127.0.0.1:%d/?%s", port,
                           options.standalone ? "directConnection=true" : "replicaSet=private");
    return g_string_free(uri, false);
}

Mongod *mongod_start(const char *folder, MongodOptions options) {
    g_auto(GStrv) arguments = arguments_of(folder, options);
    Mongod *mongod = mongod_launch(folder, nullptr, (const char *const *)arguments);
    set_up(mongod, options);
    g_free(mongod->uri);
    mongod->uri = uri_of(mongod->port, options);
    return mongod;
}

void mongod_free(Mongod *mongod) {
    process_free(mongod->process);
    g_strfreev(mongod->command);
    g_free(mongod->folder);
    g_free(mongod->uri);
    g_free(mongod);
}
