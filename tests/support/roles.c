#include "tests/support/roles.h"

static GPtrArray *roles_in_docs(Fixture *fixture) {
    static const char PAGE[] = {
#embed "../../docs/deployments.md" suffix(, 0)
    };
    static const char OPENING[] = "```js\ndb.adminCommand(";
    GPtrArray *roles = document_list_new();
    for (const char *at = strstr(PAGE, OPENING); at; at = strstr(at, OPENING)) {
        at += strlen(OPENING);
        g_autoptr(GString) command = g_string_new_len(at, strstr(at, ")\n```") - at);
        g_string_replace(command, "\"bank\"", fixture_text(fixture, "\"@db\""), 0);
        g_string_replace(command, "\"chunkline\"", fixture_text(fixture, "\"@db_repository\""), 0);
        g_ptr_array_add(roles, json("%s", command->str));
    }
    return roles;
}

// The quicker of the two hashes, as each node logs in several times.
static const char *add_user(const Guarded *guarded, const char *root_uri, const char *role) {
    db_do(guarded->admin,
          "{'createUser': '%s', 'pwd': '" ROLE_PASSWORD "', 'roles': ['%s'], 'mechanisms': ['SCRAM-SHA-1']}",
          role, role);
    return fixture_text(guarded->fixture, "CHUNKLINE_MONGO_URI=mongodb://%s:" ROLE_PASSWORD "%s", role,
                        strchr(root_uri, '@'));
}

Guarded guarded_start(Fixture *fixture) {
    MongodOptions options = {.password = "root",
                             .arguments = WORDS("--setParameter", "scramIterationCount=5000")};
    return guarded_start_at(fixture, fixture_mongod(fixture, options)->uri);
}

Guarded guarded_start_at(Fixture *fixture, const char *root_uri) {
    Guarded guarded = {.fixture = fixture,
                       .db = fixture_connect(fixture, root_uri),
                       .repository =
                           fixture_connect_to(fixture, root_uri, fixture_text(fixture, "@db_repository")),
                       .admin = fixture_connect_to(fixture, root_uri, "admin"),
                       .roles = roles_in_docs(fixture)};
    for (guint index = 0; index < guarded.roles->len; index++) {
        g_autofree char *command = value_json(value_of_bson(guarded.roles->pdata[index]));
        db_do(guarded.admin, "%s", command);
    }
    guarded.reader = add_user(&guarded, root_uri, "chunklineReader");
    guarded.worker = add_user(&guarded, root_uri, "chunklineWorker");
    guarded.viewer = add_user(&guarded, root_uri, "chunklineViewer");
    fixture_set(fixture, "CHUNKLINE_LOG_LEVEL=debug");
    start_own_broker(fixture);
    return guarded;
}

void guarded_release(Guarded *guarded) {
    g_ptr_array_unref(guarded->roles);
}

void guarded_set_privilege(const Guarded *guarded, const char *role, const char *resource, const char *action,
                           bool granted) {
    db_do(guarded->admin, "{'%s': '%s', 'privileges': [{'resource': %s, 'actions': ['%s']}]}",
          granted ? "grantPrivilegesToRole" : "revokePrivilegesFromRole", role, resource, action);
}

static void fill(const Guarded *guarded) {
    db_do(guarded->db, "{'dropDatabase': 1}");
    db_do(guarded->repository, "{'dropDatabase': 1}");
    db_insert(guarded->db, "source", "{'_id': 1, 'k': 1}, {'_id': 2, 'k': 1}, {'_id': 3, 'k': 2}");
    db_do(guarded->db, "{'createIndexes': 'source', 'indexes': [{'key': {'k': 1}, 'name': 'k'}]}");
    db_insert(guarded->db, "live", "{'_id': 3}");
    db_insert(guarded->db, "scoped", "{'_id': 9, 'k': 1}");
    // A staging collection gets this index twice, as it must not expire before it is published.
    db_do(guarded->db, "{'createIndexes': 'totals', 'indexes': [{'key': {'n': 1}, 'name': 'n', 'unique': "
                       "true, 'expireAfterSeconds': 9}]}");
    db_do(guarded->db, "{'create': 'expiring', 'clusteredIndex': {'key': {'_id': 1}, 'unique': true}, "
                       "'expireAfterSeconds': 9}");
}

static const char *job_of_every_step(Fixture *fixture) {
    return fixture_file(
        fixture, "job.yaml",
        "job: everything\n"
        "steps:\n"
        "  - {name: insert, read: {collection: @db.source}, write: {collection: @db.live}, skip_limit: 1}\n"
        "  - name: upsert\n"
        "    read: {collection: @db.source}\n"
        "    partition: {field: k, by: key, count: 2}\n"
        "    write: {collection: @db.live, mode: upsert}\n"
        "  - name: update\n"
        "    read: {collection: @db.live}\n"
        "    process: [$lookup: {from: source, localField: k, foreignField: _id, as: found}]\n"
        "    write: {collection: @db.live, mode: update}\n"
        "  - {name: delete, read: {collection: @db.source, filter: {k: 2}}, write: {collection: @db.live, "
        "mode: delete}}\n"
        "  - name: group\n"
        "    read: {collection: @db.source}\n"
        "    process: [$group: {_id: $k, n: {$sum: 1}}]\n"
        "    write: {collection: @db.totals, mode: rebuild}\n"
        "  - {name: expiring, read: {collection: @db.source}, write: {collection: @db.expiring, mode: "
        "rebuild}}\n"
        "  - name: scope\n"
        "    read: {collection: @db.source, filter: {k: 1}}\n"
        "    write: {collection: @db.scoped, mode: rebuild, scope: {k: 1}}\n"
        "  - {name: export, read: {collection: @db.totals}, write: {file: totals.jsonl}}\n"
        "  - {name: import, read: {file: totals.jsonl}, write: {collection: @db.imported}}\n");
}

// nullptr if it ends with that code.
static Process *failure_of(const Guarded *guarded, const char *user, int code, const char *const *command) {
    Process *process = fixture_start(guarded->fixture, command, WORDS(user));
    int ended = process_wait(process);
    assert_null(strstr(process_log(process), ROLE_PASSWORD));
    assert_null(strstr(process_output(process), ROLE_PASSWORD));
    return ended == code ? nullptr : process;
}

Process *guarded_run_job(const Guarded *guarded) {
    fill(guarded);
    Process *worker = start_worker(guarded->fixture, guarded->worker);
    Process *failed = failure_of(guarded, guarded->reader, 0,
                                 WORDS("chunkline", "run", job_of_every_step(guarded->fixture)));
    process_stop(worker, SIGKILL);
    assert_null(strstr(process_log(worker), ROLE_PASSWORD));
    return failed;
}

Process *guarded_run_commands(const Guarded *guarded) {
    const char *job = job_of_every_step(guarded->fixture);
    const char *paused =
        fixture_file(guarded->fixture, "paused.yaml",
                     "job: paused\nsteps: [{name: one, pause: Look}, {name: two, pause: Look}]\n");
    const struct {
        const char *user;
        int code;
        const char *const *command;
    } commands[] = {{guarded->viewer, 0, WORDS("chunkline", "status", "everything")},
                    {guarded->viewer, 0, WORDS("chunkline", "rejects", "everything")},
                    {guarded->viewer, 0, WORDS("chunkline", "check", job)},
                    {guarded->viewer, 0, WORDS("chunkline", "preview", job)},
                    {guarded->viewer, 0, WORDS("chunkline", "report", "everything")},
                    {guarded->reader, 0, WORDS("chunkline", "replay", "everything")},
                    {guarded->reader, 3, WORDS("chunkline", "run", paused, "--again")},
                    {guarded->reader, 0, WORDS("chunkline", "throttle", "paused", "rate=5")},
                    {guarded->reader, 0, WORDS("chunkline", "approve", "paused")},
                    {guarded->reader, 0, WORDS("chunkline", "abandon", "paused")}};
    Process *failed = nullptr;
    for (size_t index = 0; !failed && index < G_N_ELEMENTS(commands); index++) {
        failed = failure_of(guarded, commands[index].user, commands[index].code, commands[index].command);
    }
    return failed;
}
