// Only holders of the secret get work, and neither items nor passwords show where they should not.
#include <pwd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "shared/wire/security.h"
#include "tests/support/copying.h"
#include "tests/support/mock_peer.h"
#include "tests/support/network.h"
#include "tests/support/relay.h"

#define PASSWORD "Hunter2-of-the-test"
#define ITEM_TEXT "an item in plain text"

static void assert_silent_on(Process *node, const char *text) {
    assert_null(strcasestr(process_log(node), text));
    assert_null(strcasestr(process_output(node), text));
}

// Copies one item, with the reader and the worker behind a relay. Returns what passed through it.
static GBytes *overhear_a_job(Fixture *fixture, const char *relay_endpoint, const char *broker_endpoint) {
    fixture_set(fixture, "CHUNKLINE_LOG_LEVEL=debug");
    Process *broker = start_broker(fixture, fixture_text(fixture, "CHUNKLINE_BROKER=%s", broker_endpoint));
    event_await(broker, "broker.started");
    Relay *relay = relay_start(relay_endpoint, broker_endpoint);
    fixture_set(fixture, "CHUNKLINE_BROKER=%s", relay_endpoint);
    Process *worker = start_worker(fixture);
    Process *reader = start_reader(fixture, COPY_JOB(fixture));
    assert_completed(reader, 1, 0);
    assert_int_equal(process_stop(worker, SIGTERM), 0);
    assert_silent_on(broker, PASSWORD);
    assert_silent_on(worker, PASSWORD);
    assert_silent_on(reader, PASSWORD);
    return relay_stop(relay);
}

static void tcp_carries_no_plain_text(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'memo': '" ITEM_TEXT "'}");
    const char *broker = use_tcp(fixture);
    const char *relay = nullptr;
    WAIT_UNTIL(strcmp(relay = free_tcp_endpoint(fixture), broker) != 0);
    g_autoptr(GBytes) wire = overhear_a_job(fixture, relay, broker);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
    assert_true(bytes_contain(wire, "CURVE"));
    assert_false(bytes_contain(wire, ITEM_TEXT));
    assert_false(bytes_contain(wire, fixture->db_name));
}

static bool blames_the_secret(Process *node) {
    return event_count(node, "broker.waiting") > 0 &&
           strstr(event_text(node, "broker.waiting", "message"), "CHUNKLINE_SECRET");
}

static void a_wrong_secret_gets_no_work_and_gives_none(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    use_tcp(fixture);
    const char *wrong = "CHUNKLINE_SECRET=not the secret of the broker";
    Process *broker = start_broker(fixture);
    event_await(broker, "broker.started");
    Process *strange_worker = start_worker(fixture, wrong);
    const char *job = COPY_JOB(fixture);
    Process *reader = start_reader(fixture, job);
    Process *strange_reader = start_reader(
        fixture,
        fixture_file(
            fixture, "stray.yaml",
            "job: stray\nsteps: [{name: s, read: {collection: @db.source}, write: {collection: @db.stray}}]"),
        wrong);
    WAIT_UNTIL(blames_the_secret(strange_worker) && blames_the_secret(strange_reader));
    event_await(broker, "peer.refused");
    assert_contains(event_text(broker, "peer.refused", "message"), "CHUNKLINE_SECRET");
    event_await(reader, "worker.waiting");
    assert_int_equal(db_count(fixture->db, "target", "{}"), 0);

    start_worker(fixture);
    assert_completed(reader, 1, 0);
    assert_int_equal(event_count(broker, "worker.joined"), 1);
    assert_int_equal(event_count(broker, "reader.joined"), 1);
    assert_int_equal(db_count(fixture->db, "stray", "{}"), 0);
    assert_silent_on(strange_worker, "not the secret");
}

static const char SECRET[] = "the secret of this test";

// The stranger asks for work and offers some.
static bool knocks_in_vain(const char *endpoint, bool knows_brokers_key) {
    g_auto(MockPeer) stranger = mock_peer_new(ZMQ_DEALER, endpoint);
    if (knows_brokers_key) {
        security_protect_client(stranger.socket, endpoint, SECRET);
        zcert_t *own_keys = zcert_new();
        zcert_apply(own_keys, stranger.socket);
        zcert_destroy(&own_keys);
    }
    assert_int_equal(zsock_connect(stranger.socket, "%s", endpoint), 0);
    for (MessageType type = MESSAGE_READER_ALIVE; type < MESSAGE_TYPE_COUNT; type++) {
        // It is not queued if the broker has hung up already.
        socket_send(stranger.socket, NO_PEER, &(Message){.header = {.type = type, .threads = 1}});
    }
    mock_peer_await_hang_up(&stranger);
    assert_false(socket_receive(stranger.socket, nullptr, &(Message){}));
    return true;
}

// Meanwhile a real reader waits for a worker.
static void assert_stranger_is_shut_out(Fixture *fixture, bool knows_brokers_key) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    const char *endpoint = free_tcp_endpoint(fixture);
    fixture_set(fixture, "CHUNKLINE_BROKER=%s", endpoint);
    fixture_set(fixture, "CHUNKLINE_SECRET=%s", SECRET);
    Process *broker = start_broker(fixture);
    Process *reader = start_reader(fixture, COPY_JOB(fixture));
    event_await(broker, "reader.joined");

    // One with no key may see the mismatch and hang up before the broker has learnt anything of it.
    WAIT_UNTIL(knocks_in_vain(endpoint, knows_brokers_key) && event_count(broker, "peer.refused") > 0);
    assert_contains(event_text(broker, "peer.refused", "message"), "CHUNKLINE_SECRET");

    start_worker(fixture);
    assert_completed(reader, 1, 0);
    assert_int_equal(event_count(broker, "worker.joined") + event_count(broker, "reader.joined"), 2);
}

static void a_peer_with_no_key_is_shut_out(Fixture *fixture) {
    assert_stranger_is_shut_out(fixture, false);
}

static void the_brokers_public_key_admits_nobody(Fixture *fixture) {
    assert_stranger_is_shut_out(fixture, true);
}

// A heartbeat of version 1.
#define OLD_HEADER(type) "\x9b\x01" type "\0\0\0\0\0\0\x01\x7f\xa0"
#define send_literal(socket, literal) zmq_send(zsock_resolve(socket), literal, sizeof(literal) - 1, 0)

static void a_broker_tells_a_node_of_another_version_its_own(Fixture *fixture) {
    Process *broker = start_broker(fixture);
    event_await(broker, "broker.started");
    g_auto(MockPeer) worker = mock_peer_connect(event_text(broker, "broker.started", "endpoint"));
    send_literal(worker.socket, OLD_HEADER("\x03"));
    g_auto(Message) answer = mock_peer_await(&worker, MESSAGE_BROKER_ALIVE);
    assert_int_equal(answer.header.version, PROTOCOL_VERSION);
    assert_contains(event_text(broker, "peer.refused", "message"),
                    fixture_text(fixture, "it speaks protocol version 1 and this broker version %" PRIu64,
                                 PROTOCOL_VERSION));
    assert_int_equal(event_count(broker, "worker.joined"), 0);
}

// Answers as a broker of version 1 does. Returns whether the node has said what is wrong.
static bool blames_the_version(const MockPeer *broker, Process *node) {
    for (zmsg_t *frames; (frames = zmsg_recv(broker->socket)); zmsg_destroy(&frames)) {
        zframe_t *sender = zmsg_first(frames);
        zframe_send(&sender, broker->socket, ZFRAME_MORE | ZFRAME_REUSE);
        send_literal(broker->socket, OLD_HEADER("\x04"));
    }
    return event_count(node, "broker.waiting") > 0 &&
           strstr(event_text(node, "broker.waiting", "message"), "speaks protocol version 1 and this node");
}

static void nodes_refuse_a_broker_of_another_version(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    const char *endpoint = fixture_text(fixture, "ipc://%s/old", fixture->folder);
    g_auto(MockPeer) broker = mock_peer_new(ZMQ_ROUTER, endpoint);
    assert_int_equal(zsock_bind(broker.socket, "%s", endpoint), 0);
    fixture_set(fixture, "CHUNKLINE_BROKER=%s", endpoint);
    Process *worker = start_worker(fixture);
    Process *reader = start_reader(fixture, COPY_JOB(fixture));
    WAIT_UNTIL(blames_the_version(&broker, worker) && blames_the_version(&broker, reader));
    assert_contains(event_text(worker, "broker.waiting", "message"), "run the same release on every node");
}

static void no_node_uses_tcp_without_a_secret(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_BROKER=%s", free_tcp_endpoint(fixture));
    assert_usage_error(start_broker(fixture), "CHUNKLINE_SECRET is not set");
    assert_usage_error(start_worker(fixture), "CHUNKLINE_SECRET is not set");
    assert_usage_error(start_reader(fixture, COPY_JOB(fixture)), "CHUNKLINE_SECRET is not set");
}

static void assert_repository_silent_on(Fixture *fixture, const char *uri, const char *text) {
    const char *repository = mongoc_database_get_name(fixture->repository);
    Process *dump =
        exited(fixture_start(fixture,
                             WORDS("sh", "-c",
                                   "mongodump \"$0&authSource=admin\" -d \"$1\" --archive | tr -cd [:print:]",
                                   uri, repository),
                             WORDS()),
               0);
    assert_contains(process_output(dump), "Authentication failed");
    assert_null(strstr(process_output(dump), text));
}

static void no_password_shows_be_it_right_or_wrong(Fixture *fixture) {
    const Mongod *server = fixture_mongod(fixture, (MongodOptions){.password = PASSWORD});
    db_insert(fixture_connect(fixture, server->uri), "source", "{'_id': 1, 'memo': '" ITEM_TEXT "'}");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", server->uri);
    // A local socket is not encrypted, so the relay reads all that nodes say.
    g_autoptr(GBytes) wire = overhear_a_job(fixture, fixture_text(fixture, "ipc://%s/relay", fixture->folder),
                                            fixture_text(fixture, "ipc://%s/broker", fixture->folder));
    assert_true(bytes_contain(wire, ITEM_TEXT));
    assert_false(bytes_contain(wire, PASSWORD));

    const char *wrong = fixture_text(
        fixture, "CHUNKLINE_MONGO_URI=mongodb://tester:" PASSWORD "x@127.0.0.1:%d", server->port);
    const char *complaint =
        fixture_text(fixture, "127.0.0.1:%d (CHUNKLINE_MONGO_URI): Authentication failed", server->port);
    const char *job = COPY_JOB(fixture, .write = "mode: upsert");
    assert_silent_on(assert_fails(start_reader(fixture, job, wrong), complaint), PASSWORD);
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    Process *worker = start_worker(fixture, wrong);
    assert_silent_on(assert_fails(start_chunkline(fixture, "run", job, "--again"), complaint), PASSWORD);
    assert_silent_on(worker, PASSWORD);
    assert_repository_silent_on(fixture, server->uri, PASSWORD);
}

// A worker dials nothing before it has work, so a URI that slipped through would not be tried.
static void a_malformed_uri_is_refused_without_being_quoted(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_LOG_LEVEL=debug");
    const char *const *uris = WORDS(
        "mongo://tester:" PASSWORD "@127.0.0.1:1", "mongodb://tester:" PASSWORD,
        "mongodb://tester:a@" PASSWORD "@127.0.0.1:1", "mongodb://tester:12/" PASSWORD "@127.0.0.1:1",
        "mongodb://tester:12/a." PASSWORD "@127.0.0.1:1", "mongodb://tester:%zz" PASSWORD "@127.0.0.1:1",
        "mongodb://tester:a:" PASSWORD "@127.0.0.1:1", "mongodb://tester:a@" PASSWORD "/b@127.0.0.1:1",
        "mongodb://tester:" PASSWORD "@127.0.0.1:1/?w");
    for (; *uris; uris++) {
        Process *worker = start_worker(fixture, fixture_text(fixture, "CHUNKLINE_MONGO_URI=%s", *uris));
        WAIT_UNTIL(!process_running(worker) || event_count(worker, "worker.started") > 0);
        assert_silent_on(worker, PASSWORD);
        assert_false(process_running(worker));
        assert_usage_error(worker, "CHUNKLINE_MONGO_URI is not a valid MongoDB URI");
    }
    const char *job = COPY_JOB(fixture, .write = "connection: \"mongodb://tester:" PASSWORD "@127.0.0.1:1\"");
    assert_silent_on(exited(start_chunkline(fixture, "check", job, "--offline"), 2), PASSWORD);
}

static void assert_private(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0077, 0);
}

// The errno, or 0. The path is followed from `folder`, so the folders above it play no part.
static int connect_as(uid_t user, const char *folder, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, ".%s", path + strlen(folder));
    pid_t child = fork();
    if (child == 0) {
        int probe = socket(AF_UNIX, SOCK_STREAM, 0);
        if (probe < 0 || chdir(folder) != 0 || setuid(user) != 0 || access(".", X_OK) != 0) {
            _exit(EINVAL);
        }
        _exit(connect(probe, (const struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno);
    }
    int status = 0;
    assert_true(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void only_its_user_can_open_the_default_socket(Fixture *fixture) {
    // As in /tmp, and whatever the umask, nothing but the broker's own care keeps others out.
    assert_int_equal(chmod(fixture->folder, 0755), 0);
    mode_t usual_mask = umask(0);
    Process *broker = start_broker(fixture);
    umask(usual_mask);
    event_await(broker, "broker.started");
    const char *path = event_text(broker, "broker.started", "endpoint") + strlen("ipc://");
    g_autofree char *folder = g_path_get_dirname(path);
    assert_private(folder);
    assert_private(path);
    assert_int_equal(connect_as(geteuid(), fixture->folder, path), 0);
    const struct passwd *nobody = geteuid() == 0 ? getpwnam("nobody") : nullptr;
    if (nobody) {
        assert_int_equal(connect_as(nobody->pw_uid, fixture->folder, path), EACCES);
    }
    assert_int_equal(process_stop(broker, SIGTERM), 0);
    assert_int_equal(chmod(folder, 0755), 0);
    assert_usage_error(start_broker(fixture), "only this user can open");
    assert_usage_error(start_worker(fixture), "only this user can open");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(tcp_carries_no_plain_text),
        END_TO_END(a_wrong_secret_gets_no_work_and_gives_none),
        END_TO_END(a_peer_with_no_key_is_shut_out),
        END_TO_END(the_brokers_public_key_admits_nobody),
        END_TO_END(a_broker_tells_a_node_of_another_version_its_own),
        END_TO_END(nodes_refuse_a_broker_of_another_version),
        END_TO_END(no_node_uses_tcp_without_a_secret),
        END_TO_END(no_password_shows_be_it_right_or_wrong),
        END_TO_END(a_malformed_uri_is_refused_without_being_quoted),
        END_TO_END(only_its_user_can_open_the_default_socket),
    };
    return RUN_END_TO_END(tests);
}
