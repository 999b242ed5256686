// A server that takes only TLS, with certificates that are made here.
#include "tests/support/copying.h"

#define KEY_PASSWORD "Opensesame-of-the-test"

// Leaves NAME.crt, and NAME.pem with the key too. With no authority it signs itself.
static void make_certificate(Fixture *fixture, const char *name, const char *authority, bool encrypted) {
    const char *key = fixture_text(fixture, "%s/%s.key", fixture->folder, name);
    const char *certificate = fixture_text(fixture, "%s/%s.crt", fixture->folder, name);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                            "ec_paramgen_curve:P-256", "-days", "2", "-keyout", key, "-out", certificate,
                            "-subj", fixture_text(fixture, "/O=%s/CN=%s", name, name),
                            encrypted ? "-passout=pass:" KEY_PASSWORD : "-noenc", nullptr);
    if (authority) {
        g_strv_builder_add_many(words, "-CA", fixture_text(fixture, "%s/%s.pem", fixture->folder, authority),
                                "-addext", "subjectAltName=IP:127.0.0.1", "-addext",
                                "basicConstraints=CA:FALSE", nullptr);
    }
    g_auto(GStrv) command = g_strv_builder_end(words);
    assert_exits(fixture_start(fixture, (const char *const *)command, WORDS()), 0);
    g_autofree char *key_text = file_text(key);
    g_autofree char *certificate_text = file_text(certificate);
    fixture_file(fixture, fixture_text(fixture, "%s.pem", name), "%s%s", key_text, certificate_text);
}

static const char *uri_with(Fixture *fixture, const char *host, int port, const char *authority,
                            const char *more) {
    return fixture_text(fixture,
                        "mongodb://%s:%d/?tls=true&tlsCAFile=%s/%s.crt&tlsCertificateKeyFile=%s/"
                        "client.pem&tlsCertificateKeyFilePassword=" KEY_PASSWORD "%s",
                        host, port, fixture->folder, authority, fixture->folder, more);
}

static int start_server(Fixture *fixture) {
    make_certificate(fixture, "authority", nullptr, false);
    make_certificate(fixture, "server", "authority", false);
    make_certificate(fixture, "client", "authority", true);
    const Mongod *server = fixture_mongod(
        fixture, (MongodOptions){.password = "root",
                                 .arguments = WORDS(
                                     "--tlsMode", "preferTLS", "--tlsCertificateKeyFile",
                                     fixture_text(fixture, "%s/server.pem", fixture->folder), "--tlsCAFile",
                                     fixture_text(fixture, "%s/authority.crt", fixture->folder))});
    db_do(fixture_connect_to(fixture, server->uri, "$external"),
          "{'createUser': 'CN=client,O=client', 'roles': [{'role': 'root', 'db': 'admin'}]}");
    db_do(fixture_connect_to(fixture, server->uri, "admin"), "{'setParameter': 1, 'tlsMode': 'requireTLS'}");
    fixture_set(fixture, "CHUNKLINE_LOG_LEVEL=debug");
    return server->port;
}

static void assert_turned_away(Fixture *fixture, const char *uri, const char *reason) {
    Process *reader =
        start_reader(fixture, COPY_JOB(fixture),
                     fixture_text(fixture, "CHUNKLINE_MONGO_URI=%s&serverSelectionTimeoutMS=1000", uri));
    assert_null(strstr(process_log(assert_fails(reader, reason)), KEY_PASSWORD));
}

static void a_job_runs_over_tls_only_with_a_server_that_it_can_trust(Fixture *fixture) {
    int port = start_server(fixture);
    const char *uri = uri_with(fixture, "127.0.0.1", port, "authority", "&authMechanism=MONGODB-X509");
    mongoc_database_t *db = fixture_connect(fixture, uri);
    ledger_generate(db, "source", (LedgerShape){.entries = 500});

    make_certificate(fixture, "stranger", nullptr, false);
    assert_turned_away(fixture, uri_with(fixture, "127.0.0.1", port, "stranger", ""),
                       "certificate verify failed");
    assert_turned_away(fixture, uri_with(fixture, "localhost", port, "authority", ""), "certificate");
    assert_int_equal(collection_count(db, ""), 1);

    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", uri);
    Process *run = run_job(fixture, COPY_JOB(fixture, .partition = "field: at, by: year"), 0);
    assert_completed(run, 500, 0);
    assert_same_documents(db, "target", db, "source");
    assert_null(strstr(process_log(run), KEY_PASSWORD));
}

static void a_file_that_cannot_be_read_is_refused_by_name(Fixture *fixture) {
    for (const char *const *option = WORDS("tlsCAFile", "tlsCertificateKeyFile"); *option; option++) {
        fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s&%s=%s/absent.pem", db_test_uri(), *option,
                    fixture->folder);
        assert_usage_error(assert_usage_error(start_reader(fixture, COPY_JOB(fixture)), *option),
                           "absent.pem");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_job_runs_over_tls_only_with_a_server_that_it_can_trust),
        END_TO_END(a_file_that_cannot_be_read_is_refused_by_name),
    };
    return RUN_END_TO_END(tests);
}
