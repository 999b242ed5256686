#include "tests/support/trial.h"

#include <sys/wait.h>

static const char STAGE[] = "{'$set': {'posted': true, 'total': '$amount'}}";

// An upsert's target starts with every tenth result, so a chunk that is written twice shows in the counts.
constexpr int UNCHANGED_EVERY = 10;

static bool has_mode(const Trial *trial, const char *mode) {
    return strcmp(trial->mode, mode) == 0;
}

static void fill(const Trial *trial) {
    mongoc_database_t *db = trial->fixture->db;
    g_autoptr(GString) items = g_string_new(nullptr);
    for (int id = 0; id < TRIAL_ITEMS; id++) {
        // Four items share each hour, so commits fall among ties.
        g_string_append_printf(
            items, "%s{'_id': %d, 'amount': %d, 'at': {'$date': '2024-03-%02dT%02d:00:00Z'}}", id ? ", " : "",
            id, id * 7, 1 + (id % TRIAL_DAYS), id / TRIAL_DAYS % TRIAL_CHUNK_SIZE);
    }
    db_insert(db, trial->source, "%s", items->str);
    if (trial->handler) {
        db_do(db, "{'createIndexes': '%s', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}", trial->source);
    }
    if (has_mode(trial, "upsert")) {
        bson_destroy(db_first(db, trial->source,
                              "{'$match': {'_id': {'$mod': [%d, 0]}}}, %s, {'$merge': '%s'}", UNCHANGED_EVERY,
                              STAGE, trial->target));
        db_insert(db, trial->target, "{'_id': 31, 'old': true}, {'_id': 77, 'old': true}");
    } else if (has_mode(trial, "rebuild")) {
        db_insert(db, trial->target, "{'_id': -1, 'old': true}");
    }
}

const char *trial_job(const Trial *trial, const char *name, const char *step_line) {
    const char *partition =
        trial->handler ? fixture_text(trial->fixture, "partition: {field: at, by: [month, day], handler: %s}",
                                      trial->handler)
                       : "";
    return fixture_file(trial->fixture, fixture_text(trial->fixture, "%s.yaml", name),
                        "job: %s\n"
                        "steps:\n"
                        "  - name: post\n"
                        "    read: {collection: @db.%s}\n"
                        "    process: [%s]\n"
                        "    write: {collection: @db.%s, mode: %s}\n"
                        "    chunk_size: %d\n"
                        "    %s\n"
                        "    %s\n",
                        name, trial->source, STAGE, trial->target, trial->mode, TRIAL_CHUNK_SIZE, step_line,
                        partition);
}

static Trial prepare(Fixture *fixture, const char *name, const char *mode, const char *handler) {
    Trial trial = {fixture, mode, name, fixture_text(fixture, "%s_source", name), nullptr, handler};
    fill(&trial);
    trial.job = trial_job(&trial, name, "");
    return trial;
}

Trial trial_new(Fixture *fixture, const char *name, const char *mode) {
    return prepare(fixture, name, mode, nullptr);
}

void trial_case_run(Fixture *fixture) {
    const TrialCase *trial_case = (const TrialCase *)fixture;
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    Trial trial = prepare(fixture, "posted", trial_case->mode, trial_case->handler);
    trial_case->test(&trial);
}

Process *start_faulty_worker(Fixture *fixture, const char *const *settings) {
    g_autofree char *program = built_path("tests/tools/faulty_worker");
    return fixture_start(fixture, WORDS(program), settings);
}

static bool is_frozen(const Process *process) {
    siginfo_t state = {};
    return waitid(P_PID, (id_t)process_id(process), &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           state.si_pid;
}

void await_frozen(const Process *process) {
    WAIT_UNTIL(is_frozen(process));
}

void hold_command(Fixture *fixture, const char *program, const char *command, int passing) {
    constexpr int WRITE_CONFLICT = 112;
    fail_point_set(fixture, fixture_text(fixture, "{'skip': %d}", passing),
                   "'appName': '%s', 'failCommands': ['%s'], 'errorCode': %d", program, command,
                   WRITE_CONFLICT);
}

// A chunk starts with the claim on its receipt.
void hold_after_chunks(Fixture *fixture, int chunks) {
    hold_command(fixture, "chunkline-worker", "findAndModify", chunks);
}

Nodes trial_start_and_hold(const Trial *trial, const char *reader_setting) {
    hold_after_chunks(trial->fixture, CHUNKS_BEFORE_HOLD);
    Nodes nodes = {start_broker(trial->fixture), start_worker(trial->fixture),
                   trial_reader(trial, reader_setting)};
    fail_point_await(trial->fixture, 1);
    return nodes;
}

void assert_target_is_right(const Trial *trial) {
    assert_int_equal(assert_equals_pipeline(trial->fixture->db, trial->target, trial->source, STAGE),
                     TRIAL_ITEMS);
}

void assert_completes(const Trial *trial, Process *reader) {
    assert_exits(reader, 0);
    int unchanged = has_mode(trial, "upsert") ? TRIAL_ITEMS / UNCHANGED_EVERY : 0;
    assert_int_equal(event_integer(reader, "step.finished", "read"), TRIAL_ITEMS);
    assert_int_equal(event_integer(reader, "step.finished", "written"), TRIAL_ITEMS - unchanged);
    assert_int_equal(event_integer(reader, "step.finished", "unchanged"), unchanged);
    assert_int_equal(event_integer(reader, "step.finished", "filtered"), 0);
    assert_int_equal(event_integer(reader, "step.finished", "commits"), TRIAL_CHUNKS);
    assert_target_is_right(trial);
}

int64_t open_transactions(Fixture *fixture) {
    g_autoptr(bson_t) status = db_ask(fixture->admin, "{'serverStatus': 1}");
    return value_integer(value_at_path(value_of_bson(status), "transactions.currentOpen"));
}

void assert_nothing_left(Fixture *fixture) {
    assert_int_equal(db_count(fixture->repository, "receipts", "{}"), 0);
    g_autoptr(bson_t) staging = db_ask(
        fixture->db, "{'listCollections': 1, 'filter': {'name': {'$regex': '^chunkline', '$options': ''}}}");
    assert_true(value_empty(value_at_path(value_of_bson(staging), "cursor.firstBatch")));
    WAIT_WITHIN(PATIENCE_SECONDS / 2, open_transactions(fixture) == 0);
}

void assert_ends_well(const Trial *trial, Process *reader) {
    assert_completes(trial, reader);
    assert_nothing_left(trial->fixture);
}
