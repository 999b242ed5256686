// A server that goes silent without closing its connections. `make chaos` also freezes a primary.
#include "shared/mongo/client.h"
#include "shared/node/settings.h"
#include "tests/support/trial.h"

static Mongod *server;

static Connection *connection_called(const char *name) {
    Connection *connection = connection_named(name, &(Error){});
    assert_non_null(connection);
    return connection;
}

static bool pings(Client *client, Error *error) {
    g_autoptr(bson_t) ping = json("{'ping': 1}");
    g_autoptr(bson_t) reply = client_read(client, "admin", ping, error);
    return reply;
}

static void a_command_is_broken_off_when_heartbeats_go_unanswered(void **) {
    g_auto(Client) client = client_open(connection_called("impatient"));
    Error error = {};
    WAIT_UNTIL(pings(&client, &error));
    process_signal(server->process, SIGSTOP);
    await_frozen(server->process);
    assert_false(pings(&client, &error));
    assert_int_equal(error.kind, ERROR_TRANSIENT);
    process_signal(server->process, SIGCONT);
    WAIT_UNTIL(pings(&client, &error));
}

static int32_t heartbeat_of(const char *name) {
    return mongoc_uri_get_option_as_int32(connection_called(name)->uri, MONGOC_URI_HEARTBEATFREQUENCYMS, 0);
}

static void the_heartbeat_is_a_quarter_of_the_lease_unless_the_uri_sets_it(void **) {
    assert_int_equal(heartbeat_of("plain"), 2500);
    assert_int_equal(heartbeat_of("impatient"), 500);
}

int main(void) {
    char *folder = scratch_new();
    server = mongod_start(folder, (MongodOptions){.standalone = true});
    g_autofree char *impatient = g_strconcat(
        server->uri, "&connectTimeoutMS=500&heartbeatFrequencyMS=500&socketTimeoutMS=3600000", nullptr);
    g_setenv("CHUNKLINE_MONGO_URI_PLAIN", server->uri, true);
    g_setenv("CHUNKLINE_MONGO_URI_IMPATIENT", impatient, true);
    g_unsetenv("CHUNKLINE_LEASE_SECONDS");
    static Settings settings;
    assert_true(settings_load(&settings, NODE_WORKER, &(Error){}) &&
                connections_load("vigil-test", &(Error){}));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_is_broken_off_when_heartbeats_go_unanswered),
        cmocka_unit_test(the_heartbeat_is_a_quarter_of_the_lease_unless_the_uri_sets_it),
    };
    int failed = cmocka_run_group_tests(tests, nullptr, nullptr);
    mongod_free(server);
    scratch_remove(folder);
    return failed;
}
