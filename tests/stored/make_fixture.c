// Has one release's programs leave a repository as crashes would, and then finish it. Both states are written
// down, for tests/e2e/stored_test.c. docs/testing/stored-data.md tells how to run this.
#include "reader_node/repository/repository.h"
#include "shared/node/startup.h"
#include "tests/support/arguments.h"
#include "tests/support/copying.h"
#include "tests/support/give_up.h"
#include "tests/support/snapshot.h"
#include "tests/support/tally.h"

constexpr int ITEMS = 8;

typedef struct {
    const char *name; // of the job, and of its main target
    int format;       // the first that can hold it
    const char *steps;
    const char *options; // of a target that exists from the start; with `stale`, it has old rows
    bool stale;

    // If `held` names a command, the workers get that many of them through before the checkpoint, and
    // `released` more after it. The reader is killed there. Else the run ends with `exit_code`.
    const char *held;
    int passing;
    int released;
    int exit_code;
} Case;

#define STEP(name, keys) "- {name: " name ", chunk_size: 2, " keys "}\n"
#define READ "read: {collection: stored.source}, "
#define NEW_IDS "process: [{$project: {_id: 0, n: $_id, now: $$NOW}}], "
#define SUMS "process: [{$group: {_id: {$mod: [$_id, 5]}, sum: {$sum: $amount}, all: {$push: $_id}}}], "
#define BY_DAY "partition: {field: at, by: day, handler: remote}, "
#define NOT_3_OR_6 "'validator': {'n': {'$nin': [3, 6]}}"

static const Case CASES[] = {
    {"skipped", 1, STEP("copy", READ NEW_IDS "skip_limit: 2, write: {collection: stored.skipped}"),
     .options = NOT_3_OR_6},
    {"bound", 1,
     STEP("copy", READ BY_DAY "process: [{$project: {n: $_id, day: \"${partition.name}\"}}], skip_limit: 2, "
                              "write: {collection: stored.bound}"),
     .options = NOT_3_OR_6},
    {"inserted", 1, STEP("copy", READ NEW_IDS "write: {collection: stored.inserted}"), .held = "update",
     .passing = 1, .released = 1},
    {"updated", 1,
     STEP("raise", "read: {collection: stored.updated}, process: [{$set: {n: {$add: [$n, 100]}}}], "
                   "write: {collection: stored.updated, mode: update}"),
     .held = "update", .passing = 2, .released = 2},
    {"remote", 1, STEP("copy", READ BY_DAY NEW_IDS "write: {collection: stored.remote}"), .held = "update",
     .passing = 2, .released = 1},
    {"folded", 1, STEP("sum", READ SUMS "write: {collection: stored.folded}"), .held = "update", .passing = 1,
     .released = 1},
    {"merged", 1, STEP("sum", READ SUMS "write: {collection: stored.merged}"), .held = "update",
     .passing = ITEMS / 2, .released = 1},
    {"rebuilt", 1, STEP("copy", READ NEW_IDS "write: {collection: stored.rebuilt, mode: rebuild}"),
     .options = "", .stale = true, .held = "update", .passing = 1, .released = 2},
    {"scoped", 1,
     STEP("copy", READ "process: [{$project: {n: $_id}}], "
                       "write: {collection: stored.scoped, mode: rebuild, scope: {n: {$gte: 0}}}"),
     .options = "", .stale = true, .held = "delete"},
    {"chained", 1,
     STEP("first", READ "process: [{$match: {_id: {$gte: 2}}}, {$project: {n: $_id}}], "
                        "write: {collection: stored.between}")
         STEP("second",
              "read: {collection: stored.between}, write: {collection: stored.chained, mode: upsert}"),
     .held = "update", .passing = (ITEMS / 2) + 1, .released = 1},

    {"paused", 2,
     "- {name: rates, task: {lua: 'function execute(ctx) ctx.job.rate = bson.decimal(\"1.50\") end'}}\n" //
     STEP("broken", READ "process: [{$project: {q: {$divide: [1, {$subtract: [$_id, 3]}]}}}], "
                         "write: {collection: stored.unwanted, mode: rebuild}, next: {FAILED: copy}")
         STEP("copy",
              READ "process: [{lua: 'function process(doc, ctx) return {_id = doc._id, n = doc._id, "
                   "rate = ctx.job.rate} end'}], skip_limit: 2, write: {collection: stored.paused}") //
     "- {name: check, pause: 'Check ${steps.copy.written} rows'}\n"                                  //
     STEP("after", READ "process: [{$project: {rate: \"${job.rate}\", of: \"${steps.copy.written}\"}}], "
                        "write: {collection: stored.approved}"),
     .options = NOT_3_OR_6, .exit_code = 3},
    {"late", 2,
     STEP("copy", READ "process: [{$project: {start: \"${step.starts}\"}}, {lua: 'local seen = 0; "
                       "function before_step(ctx) ctx.step.starts = (ctx.step.starts or 0) + 1 end; "
                       "function process(doc) seen = seen + 1; return doc end; "
                       "function collect() return seen end; "
                       "function analyze(n, ctx) ctx.job.seen = (ctx.job.seen or 0) + n end'}], "
                       "write: {collection: stored.late}"),
     .held = "update", .passing = 2, .released = 2},
    {"imported", 2,
     STEP("load", "read: {file: in.csv, types: {n: int}}, write: {collection: stored.imported}"),
     .held = "update", .passing = 1, .released = 1},
    // The workers' only commands are those of the `$lookup`.
    {"exported", 2,
     STEP("save",
          READ "process: [{$lookup: {from: updated, localField: _id, foreignField: _id, as: found}}], "
               "write: {file: out.csv, fields: [_id, amount]}"),
     .held = "find", .passing = 4, .released = 0},

    // Its first bundle is an empty day and half of the items.
    {"bundled", 3,
     STEP("copy", READ "partition: {field: at, by: day, from: 2024-02-29, to: 2024-05-03}, " NEW_IDS
                       "write: {collection: stored.bundled}"),
     .held = "update", .released = 1},
};

static const char *programs;
static const char *destination;
static int format;

#define START(fixture, program, ...)                                                                         \
    fixture_start(fixture,                                                                                   \
                  WORDS(fixture_text(fixture, "%s/%s", programs, program) __VA_OPT__(, ) __VA_ARGS__),       \
                  WORDS())

static const char *job_path(Fixture *fixture, const Case *one) {
    return fixture_text(fixture, "%s/%s.yaml", snapshot_folder(fixture), one->name);
}

static void fill_sources(Fixture *fixture) {
    documents_generate(
        fixture->db, "source", ITEMS,
        "'amount': {'$multiply': ['$_id', {'$numberDecimal': '1.10'}]}, "
        "'at': {'$add': [{'$date': '2024-03-01T00:00:00Z'}, {'$multiply': ['$_id', 21600000]}]}");
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}");
    documents_generate(fixture->db, "updated", ITEMS, "'n': '$_id'");
    if (format > 1) {
        fixture_file(fixture, "jobs/in.csv", "n,note\n0,a\n1,\"b,\nb\"\n2,c\n3,d\n4,e\n5,f\n6,g\n7,h\n");
    }
}

static int64_t committed_receipts(Fixture *fixture) {
    return db_count(fixture->repository, "receipts", "{'reached': {'$exists': true}}");
}

static void kill_midway(Fixture *fixture, const Case *one, Process *reader) {
    static int64_t earlier;
    fail_point_await(fixture, 1);
    WAIT_UNTIL(committed_receipts(fixture) == earlier);
    if (g_str_equal(one->held, "find")) {
        WAIT_UNTIL(db_count(fixture->repository, "partitions",
                            "{'file_bytes': {'$gt': 0}, 'counts.read': {'$gt': 0}}"));
    }
    process_signal(reader, SIGSTOP);
    await_frozen(reader);
    hold_command(fixture, "chunkline-worker", one->held, one->released);
    earlier += one->released > 0;
    WAIT_UNTIL(committed_receipts(fixture) == earlier);
    process_stop(reader, SIGKILL);
}

static void leave(Fixture *fixture, const Case *one) {
    fixture_file(fixture, fixture_text(fixture, "jobs/%s.yaml", one->name), "job: %s\nsteps:\n%s", one->name,
                 one->steps);
    if (one->options) {
        db_do(fixture->db, "{'create': '%s'%s%s}", one->name, *one->options ? ", " : "", one->options);
    }
    if (one->stale) {
        db_insert(fixture->db, one->name, "{'_id': -1, 'n': -1}, {'_id': 50, 'n': 50}");
        db_do(fixture->db, "{'createIndexes': '%s', 'indexes': [{'key': {'n': 1}, 'name': 'n'}]}", one->name);
    }
    if (one->held) {
        hold_command(fixture, "chunkline-worker", one->held, one->passing);
    }
    Process *broker = START(fixture, "chunkline-broker");
    Process *worker = START(fixture, "chunkline-worker");
    Process *reader = START(fixture, "chunkline", "run", job_path(fixture, one));
    if (one->held) {
        kill_midway(fixture, one, reader);
    } else {
        exited(reader, one->exit_code);
    }
    process_stop(worker, SIGKILL);
    process_stop(broker, SIGKILL);
    fail_point_clear(fixture);
}

static void finish(Fixture *fixture, const Case *one) {
    if (one->exit_code) {
        exited(START(fixture, "chunkline", "approve", one->name), 0);
    }
    if (one->held || one->exit_code) {
        exited(START(fixture, "chunkline", "run", job_path(fixture, one)), 0);
    }
    if (one->options && *one->options) {
        db_do(fixture->db, "{'collMod': '%s', 'validator': {}}", one->name);
        exited(START(fixture, "chunkline", "replay", one->name), 0);
    }
}

static void each_case(Fixture *fixture, void (*action)(Fixture *, const Case *)) {
    for (const Case *one = CASES; one < CASES + G_N_ELEMENTS(CASES); one++) {
        if (one->format <= format) {
            action(fixture, one);
        }
    }
}

static void make_fixture(Fixture *fixture) {
    snapshot_adopt_names(fixture);
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    fill_sources(fixture);
    each_case(fixture, leave);
    g_autoptr(GPtrArray) left = snapshot_take(fixture);
    snapshot_write(fixture, left, fixture_text(fixture, "%s/left.jsonl", destination));
    START(fixture, "chunkline-broker");
    START(fixture, "chunkline-worker");
    each_case(fixture, finish);
    g_autoptr(GPtrArray) finished = snapshot_take_outcome(fixture);
    snapshot_write(fixture, finished, fixture_text(fixture, "%s/finished.jsonl", destination));
}

int main(int count, char **arguments) {
    if (count != 2 && count != 4) {
        give_up("usage: make_fixture FOLDER_OF_PROGRAMS [THEIR_FORMAT DESTINATION_FOLDER]");
    }
    g_autofree char *absolute = g_canonicalize_filename(arguments[1], nullptr);
    programs = absolute;
    format = argument_count("THEIR_FORMAT", arguments[2], REPOSITORY_FORMAT);
    destination = count == 4 ? arguments[3] : "tests/stored/" CHUNKLINE_VERSION;
    g_mkdir_with_parents(destination, 0755);
    const struct CMUnitTest tests[] = {END_TO_END(make_fixture)};
    return RUN_END_TO_END(tests);
}
