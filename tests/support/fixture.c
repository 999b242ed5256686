#include "tests/support/fixture.h"

#include "tests/support/give_up.h"

typedef struct {
    void *thing;
    GDestroyNotify release;
} Belonging;

static void *keep(Fixture *fixture, void *thing, GDestroyNotify release) {
    g_array_append_vals(fixture->belongings, &(Belonging){thing, release}, 1);
    return thing;
}

static mongoc_client_t *keep_client(Fixture *fixture, const char *uri) {
    return keep(fixture, db_connect(uri), (GDestroyNotify)mongoc_client_destroy);
}

static mongoc_database_t *keep_database(Fixture *fixture, mongoc_client_t *client, const char *name) {
    return keep(fixture, mongoc_client_get_database(client, name), (GDestroyNotify)mongoc_database_destroy);
}

int fixture_set_up(void **state) {
    Fixture *fixture = *state;
    const char *uri = db_test_uri();
    fixture->folder = scratch_new();
    fixture->settings = g_ptr_array_new();
    fixture->processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
    fixture->belongings = g_array_new(false, false, sizeof(Belonging));
    fixture->db_name = keep(fixture, g_strdup_printf("test_%08x", g_random_int()), g_free);

    mongoc_client_t *client = keep_client(fixture, uri);
    fixture->db = keep_database(fixture, client, fixture->db_name);
    fixture->repository = keep_database(fixture, client, fixture_text(fixture, "@db_repository"));
    fixture->admin = keep_database(fixture, client, "admin");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", uri);
    fixture_set(fixture, "CHUNKLINE_REPOSITORY=%s", mongoc_database_get_name(fixture->repository));
    return 0;
}

// cmocka does not tell a teardown how the test went, but a failure jumps out before the last line here.
void fixture_run(void **state) {
    Fixture *fixture = *state;
    fixture->test(fixture);
    fixture->passed = true;
}

static void print_log(void *process, void *) {
    constexpr size_t SHOWN_BYTES = 16'000;
    const char *log = process_log(process);
    size_t cut = strlen(log) - MIN(strlen(log), SHOWN_BYTES);
    g_printerr("---- %s %d, ", process_name(process), process_id(process));
    if (process_running(process)) {
        g_printerr("still running\n");
    } else {
        g_printerr("exit code %d\n", process_wait(process));
    }
    fprintf(stderr, "%s%s", cut > 0 ? "..." : "", log + cut);
}

static void clean_server(Fixture *fixture) {
    fail_point_clear(fixture);
    // A killed node's open transaction would hold up the drops. This may interrupt itself, which is fine.
    g_autoptr(bson_t) kill_sessions = json("{'killAllSessions': []}");
    mongoc_database_command_simple(fixture->admin, kill_sessions, nullptr, nullptr, nullptr);
    db_do(fixture->db, "{'dropDatabase': 1}");
    db_do(fixture->repository, "{'dropDatabase': 1}");
}

int fixture_tear_down(void **state) {
    Fixture *fixture = *state;
    if (!fixture->passed) {
        g_ptr_array_foreach(fixture->processes, print_log, nullptr);
    }
    g_ptr_array_unref(fixture->processes);
    clean_server(fixture);
    for (unsigned left = fixture->belongings->len; left > 0; left--) {
        Belonging newest = g_array_index(fixture->belongings, Belonging, left - 1);
        newest.release(newest.thing);
    }
    g_array_unref(fixture->belongings);
    g_ptr_array_unref(fixture->settings);
    scratch_remove(fixture->folder);
    return 0;
}

const char *fixture_text(Fixture *fixture, const char *format, ...) {
    FORMAT_ARGUMENTS(printed, format);
    GString *text = g_string_new(printed);
    g_string_replace(text, "@db", fixture->db_name, 0);
    return keep(fixture, g_string_free(text, false), g_free);
}

const char *fixture_file(Fixture *fixture, const char *name, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    return keep(fixture, file_put(fixture->folder, name, fixture_text(fixture, "%s", text)), g_free);
}

void fixture_set(Fixture *fixture, const char *format, ...) {
    FORMAT_ARGUMENTS(setting, format);
    g_ptr_array_add(fixture->settings, keep(fixture, g_strdup(setting), g_free));
}

Process *fixture_start(Fixture *fixture, const char *const *command, const char *const *settings) {
    g_auto(GStrv) words = g_strdupv((char **)command);
    if (g_str_has_prefix(command[0], "chunkline")) {
        g_free(words[0]);
        words[0] = built_path(fixture_text(fixture, "bin/%s", command[0]));
    }
    g_autoptr(GPtrArray) all = g_ptr_array_copy(fixture->settings, nullptr, nullptr);
    for (; *settings; settings++) {
        g_ptr_array_add(all, (char *)*settings);
    }
    g_ptr_array_add(all, nullptr);
    Process *process =
        process_start(fixture->folder, (const char *const *)words, (const char *const *)all->pdata);
    g_ptr_array_add(fixture->processes, process);
    return process;
}

Mongod *fixture_mongod(Fixture *fixture, MongodOptions options) {
    return keep(fixture, mongod_start(fixture->folder, options), (GDestroyNotify)mongod_free);
}

mongoc_database_t *fixture_connect(Fixture *fixture, const char *uri) {
    return fixture_connect_to(fixture, uri, fixture->db_name);
}

mongoc_database_t *fixture_connect_to(Fixture *fixture, const char *uri, const char *database) {
    return keep_database(fixture, keep_client(fixture, uri), database);
}

void fail_point_set(Fixture *fixture, const char *mode, const char *format, ...) {
    FORMAT_ARGUMENTS(data, format);
    g_autoptr(bson_t) reply =
        db_ask(fixture->admin, "{'configureFailPoint': 'failCommand', 'mode': %s, 'data': {%s}}", mode,
               fixture_text(fixture, "%s", data));
    fixture->fail_point_hits = value_integer(value_field(value_of_bson(reply), "count"));
}

void fail_point_clear(Fixture *fixture) {
    db_do(fixture->admin, "{'configureFailPoint': 'failCommand', 'mode': 'off'}");
}

void fail_point_await(Fixture *fixture, int hits) {
    db_do(fixture->admin, "{'waitForFailPoint': 'failCommand', 'timesEntered': %" PRId64 ", 'maxTimeMS': %d}",
          fixture->fail_point_hits + hits, PATIENCE_SECONDS * 1000);
}
