// Runs the containers of docs/deploy/kubernetes as processes, each with its manifest's command, variables and
// probes. Only the addresses, the Secret and the mounted job file are the test's own.
#include "tests/support/fixture.h"

#include <libfyaml.h>

typedef struct fy_document Manifest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, fy_document_destroy)

#define CONTAINER "/spec/template/spec/containers/0"

typedef struct {
    Fixture *fixture;
    int broker_port;
    const char *service; // the endpoint under which the cluster offers the broker
} Cluster;

// `number` counts the file's documents from 0.
static Manifest *manifest_read(Fixture *fixture, const char *name, unsigned number) {
    g_autofree char *path = g_build_filename("docs/deploy/kubernetes", name, nullptr);
    g_autofree char *text = file_text(path);
    g_auto(GStrv) documents = g_strsplit(text, "\n---\n", 0);
    assert_true(number < g_strv_length(documents));
    Manifest *manifest =
        fy_document_build_from_string(nullptr, fixture_text(fixture, "%s", documents[number]), FY_NT);
    assert_non_null(manifest);
    return manifest;
}

static const char *text_at(Manifest *manifest, const char *path) {
    struct fy_node *node = fy_node_by_path(fy_document_root(manifest), path, FY_NT, FYNWF_DONT_FOLLOW);
    return node ? fy_node_get_scalar0(node) : nullptr;
}

// A part of the container's list: "" for the entry itself, or a path within it.
static const char *entry(Fixture *fixture, Manifest *manifest, const char *list, int index,
                         const char *part) {
    return text_at(manifest, fixture_text(fixture, CONTAINER "/%s/%d%s", list, index, part));
}

static void assert_declares_port(Fixture *fixture, Manifest *manifest, const char *name,
                                 const char *address) {
    int index = 0;
    while (g_strcmp0(entry(fixture, manifest, "ports", index, "/name"), name) != 0) {
        assert_non_null(entry(fixture, manifest, "ports", ++index, "/name"));
    }
    assert_string_equal(entry(fixture, manifest, "ports", index, "/containerPort"),
                        strrchr(address, ':') + 1);
}

static const char *value_here(const Cluster *cluster, Manifest *manifest, int index, int metrics_port) {
    Fixture *fixture = cluster->fixture;
    const char *name = entry(fixture, manifest, "env", index, "/name");
    const char *value = entry(fixture, manifest, "env", index, "/value");
    if (!value) {
        assert_string_equal(entry(fixture, manifest, "env", index, "/valueFrom/secretKeyRef/key"), name);
        return g_str_equal(name, "CHUNKLINE_SECRET") ? "the secret of this test" : db_test_uri();
    }
    if (g_str_equal(name, "CHUNKLINE_METRICS")) {
        assert_declares_port(fixture, manifest, "metrics", value);
        return fixture_text(fixture, "127.0.0.1:%d", metrics_port);
    }
    if (g_str_equal(name, "CHUNKLINE_BROKER")) {
        if (!g_str_equal(value, cluster->service)) {
            assert_declares_port(fixture, manifest, "chunks", value);
        }
        return fixture_text(fixture, "tcp://127.0.0.1:%d", cluster->broker_port);
    }
    return g_str_equal(name, "CHUNKLINE_JOB")
               ? fixture_text(fixture, "%s%s", fixture->folder, strrchr(value, '/'))
               : value;
}

static bool probe_passes(Fixture *fixture, int port, const char *path) {
    const char *request = fixture_text(
        fixture, "exec 3<>/dev/tcp/127.0.0.1/%d; printf 'GET %s HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3", port,
        path);
    Process *probe = fixture_start(fixture, WORDS("bash", "-ec", request), WORDS());
    return process_wait(probe) == 0 && g_regex_match_simple("^HTTP/\\S+ 200 ", process_output(probe), 0, 0);
}

static Process *start_container(const Cluster *cluster, const char *file, bool probed) {
    Fixture *fixture = cluster->fixture;
    g_autoptr(Manifest) manifest = manifest_read(fixture, file, 0);
    assert_string_equal(text_at(manifest, "/spec/template/spec/enableServiceLinks"), "false");
    g_autoptr(GPtrArray) command = g_ptr_array_new_null_terminated(0, nullptr, true);
    for (const char *const *list = WORDS("command", "args"); *list; list++) {
        for (int index = 0; entry(fixture, manifest, *list, index, ""); index++) {
            g_ptr_array_add(command, (char *)entry(fixture, manifest, *list, index, ""));
        }
    }
    g_autofree char *programs = built_path("bin");
    g_autoptr(GPtrArray) settings = g_ptr_array_new_null_terminated(0, nullptr, true);
    g_ptr_array_add(settings, (char *)fixture_text(fixture, "PATH=%s", programs));
    int port = free_loopback_port();
    for (int index = 0; entry(fixture, manifest, "env", index, "/name"); index++) {
        g_ptr_array_add(settings, (char *)fixture_text(fixture, "%s=%s",
                                                       entry(fixture, manifest, "env", index, "/name"),
                                                       value_here(cluster, manifest, index, port)));
    }
    Process *container =
        fixture_start(fixture, (const char *const *)command->pdata, (const char *const *)settings->pdata);
    for (const char *const *probe = WORDS("livenessProbe", "readinessProbe"); probed && *probe; probe++) {
        const char *path = text_at(manifest, fixture_text(fixture, CONTAINER "/%s/httpGet/path", *probe));
        WAIT_UNTIL(!path || probe_passes(fixture, port, path));
    }
    return container;
}

static void the_manifests_run_the_ledger_job(Fixture *fixture) {
    g_autoptr(Manifest) service = manifest_read(fixture, "broker.yaml", 1);
    assert_string_equal(text_at(service, "/spec/ports/0/targetPort"), "chunks");
    Cluster cluster = {fixture, free_loopback_port(),
                       fixture_text(fixture, "tcp://%s:%s", text_at(service, "/metadata/name"),
                                    text_at(service, "/spec/ports/0/port"))};
    ledger_generate(fixture->db, "ledger", (LedgerShape){.entries = 1000});
    assert_exits(start_container(&cluster, "reader.yaml", false), 2); // no job file yet

    g_autofree char *example = file_text("docs/examples/ledger-stats.yaml");
    g_autoptr(GString) job = g_string_new(example);
    g_string_replace(job, "bank.", "@db.", 0);
    fixture_file(fixture, "ledger-stats.yaml", "%s", job->str);
    Process *evicted = start_container(&cluster, "reader.yaml", true);
    event_await(evicted, "step.started");
    assert_int_equal(process_stop(evicted, SIGTERM), 3);

    Process *broker = start_container(&cluster, "broker.yaml", true);
    Process *worker = start_container(&cluster, "workers.yaml", true);
    Process *reader = start_container(&cluster, "reader.yaml", false);
    assert_exits(reader, 0);
    assert_event(reader, "job.started", "{'resumed': true}");
    assert_true(db_count(fixture->db, "ledger_daily", "{}") > 0);

    Process *repeated = start_container(&cluster, "reader.yaml", false);
    assert_exits(repeated, 0);
    assert_int_equal(event_count(repeated, "job.refused"), 1);
    assert_int_equal(process_stop(worker, SIGTERM), 0);
    assert_int_equal(process_stop(broker, SIGTERM), 0);
    assert_int_equal(event_count(broker, "setting.unknown") + event_count(worker, "setting.unknown") +
                         event_count(reader, "setting.unknown"),
                     0);
}

int main() {
    const struct CMUnitTest tests[] = {END_TO_END(the_manifests_run_the_ledger_job)};
    return RUN_END_TO_END(tests);
}
