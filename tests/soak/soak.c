// Many small jobs of every kind on one broker and one worker, after which nothing may have grown.
// SOAK_JOBS says how many. docs/testing/endurance.md has the figures.
#include "tests/support/arguments.h"
#include "tests/support/copying.h"
#include "tests/support/driver.h"
#include "tests/support/tally.h"

constexpr int ITEMS = 60;
constexpr int WORKER_THREADS = 4;
constexpr int REPORTS = 10;
constexpr int WARM_UP_REPORTS = 2;
// The allocator's arenas and the drivers' pools still follow the busiest moment so far.
constexpr int64_t SPARE_KIB = 1536;
constexpr int64_t SPARE_DESCRIPTORS = WORKER_THREADS;
// A reader exits without closing its pool, so the server times out its sessions, about one for each thread.
constexpr int64_t SESSIONS_OF_A_JOB = 8;

typedef enum {
    COMPLETES,
    IS_REPLAYED,
    FAILS_AND_IS_ABANDONED,
    FAILS_AND_STARTS_AGAIN,
    IS_STOPPED_AND_ABANDONED,
    IS_KILLED_AND_ABANDONED,
} Fate;

// In `steps`, `@n` is the round's number, so that no cache can know a job from the round before.
typedef struct {
    const char *name; // of the job, and of its target
    const char *steps;
    Fate fate;
} Kind;

#define READ "read: {collection: @db.source}, "
#define LONG_READ "read: {collection: @db.long}, chunk_size: 1, "
#define COPY(name, keys) "{name: " name ", chunk_size: 20, " READ keys "}"
#define MARK "{$set: {round: @n}}"
#define SUMS "{$group: {_id: {$mod: [$_id, 7]}, sum: {$sum: $amount}, all: {$push: @n}}}"
#define BAD_ITEM "{$set: {q: {$divide: [@n, {$subtract: [$_id, 50]}]}}}"
#define SAVE_CSV COPY("save", "write: {file: out/rows.csv, fields: [_id, amount]}")
#define LOAD_CSV                                                                                             \
    "{name: load, read: {file: out/rows.csv, types: {_id: int, amount: decimal}}, chunk_size: 20, "          \
    "write: {collection: @db.csv, mode: upsert}}"
#define SAVE_JSON COPY("save", "process: [" SUMS "], write: {file: out/sums.jsonl.gz}")
#define LOAD_JSON                                                                                            \
    "{name: load, read: {file: out/sums.jsonl.gz}, write: {collection: @db.json, mode: rebuild}}"
#define GOOD_BRANCH COPY("a", "write: {collection: @db.a, mode: rebuild}")
#define BAD_BRANCH                                                                                           \
    COPY("b", "process: [" BAD_ITEM "], write: {collection: @db.b, mode: rebuild}, next: {FAILED: end}")

static const Kind KINDS[] = {
    {.name = "inserted",
     .steps = COPY("s", "process: [{$project: {_id: 0, round: {$literal: @n}}}], "
                        "write: {collection: @db.inserted}")},
    {.name = "upserted",
     .steps = COPY("s", "process: [" MARK "], write: {collection: @db.upserted, mode: upsert}")},
    {.name = "updated",
     .steps = "{name: s, read: {collection: @db.updated}, process: [" MARK "], "
              "write: {collection: @db.updated, mode: update}}"},
    {.name = "deleted",
     .steps = COPY("fill", "write: {collection: @db.deleted}") ", " //
     COPY("clear", "write: {collection: @db.deleted, mode: delete}")},
    {.name = "rebuilt",
     .steps = COPY("s", "process: [" MARK "], write: {collection: @db.rebuilt, mode: rebuild}")},
    {.name = "scoped",
     .steps = COPY("s", "process: [" MARK "], "
                        "write: {collection: @db.scoped, mode: rebuild, scope: {_id: {$gte: 0}}}")},
    {.name = "grouped",
     .steps = COPY("s", "process: [" SUMS "], write: {collection: @db.grouped, mode: rebuild}")},
    {.name = "daily",
     .steps = COPY("s", "partition: {field: at, by: day, timezone: Asia/Seoul, handler: remote}, "
                        "process: [{$set: {day: {$dateToString: {date: $at, timezone: Europe/Oslo}}}}], "
                        "write: {collection: @db.daily, mode: upsert}")},
    {.name = "joined",
     .steps = COPY("s", "process: [{$lookup: {from: long, localField: _id, foreignField: _id, as: f@n}}], "
                        "write: {collection: @db.joined, mode: upsert}")},
    {.name = "matched",
     .steps = COPY("s", "process: [{$set: {m: {$regexMatch: {input: {$toString: $_id}, regex: '^@n'}}}}], "
                        "write: {collection: @db.matched, mode: upsert}")},
    {.name = "scripted",
     .steps = COPY("s", "process: [{lua: 'local n = 0; function collect() return n end; "
                        "function analyze(n, ctx) ctx.job.n = n end; "
                        "function process(doc) n = n + 1; doc.text = (\"@n\"):rep(100); return doc end'}], "
                        "write: {collection: @db.scripted, mode: upsert}")},
    {.name = "csv", .steps = SAVE_CSV ", " LOAD_CSV},
    {.name = "json", .steps = SAVE_JSON ", " LOAD_JSON},
    {.name = "branched", .steps = "{name: both, parallel: [[" GOOD_BRANCH "], [" BAD_BRANCH "]]}"},
    {.name = "replayed",
     .steps = COPY("s", "process: [" BAD_ITEM "], skip_limit: 1, "
                        "write: {collection: @db.replayed, mode: upsert}"),
     .fate = IS_REPLAYED},
    {.name = "failed",
     .steps = COPY("s", "process: [" BAD_ITEM ", " SUMS "], write: {collection: @db.failed, mode: rebuild}"),
     .fate = FAILS_AND_IS_ABANDONED},
    {.name = "thrown",
     .steps =
         COPY("s", "process: [{lua: 'function process(doc) assert(doc._id < 50, \"@n\"); return doc end'}], "
                   "write: {file: out/thrown.csv, fields: [_id]}"),
     .fate = FAILS_AND_IS_ABANDONED},
    {.name = "repeated",
     .steps = COPY("s", "process: [" BAD_ITEM "], write: {collection: @db.repeated, mode: rebuild}"),
     .fate = FAILS_AND_STARTS_AGAIN},
    {.name = "stopped",
     .steps = "{name: s, " LONG_READ "write: {collection: @db.stopped, mode: rebuild}}",
     .fate = IS_STOPPED_AND_ABANDONED},
    {.name = "killed",
     .steps = "{name: s, " LONG_READ "process: [" SUMS "], write: {collection: @db.killed, mode: rebuild}}",
     .fate = IS_KILLED_AND_ABANDONED},
};
constexpr int KIND_COUNT = G_N_ELEMENTS(KINDS);

// The parameter makes each round's job an instance of its own.
static const char *write_job(Fixture *fixture, const Kind *kind, int round, const char *without) {
    g_autoptr(GString) steps = g_string_new(kind->steps);
    if (without) {
        g_string_replace(steps, without, "", 0);
    }
    g_string_replace(steps, "@n", fixture_text(fixture, "%d", round), 0);
    return fixture_file(fixture, fixture_text(fixture, "%s.yaml", kind->name),
                        "job: %s\nparams: {round: {type: int, default: %d}}\nsteps: [%s]\n", kind->name,
                        round, steps->str);
}

static void interrupt(Fixture *fixture, Process *reader, int signal) {
    event_await(reader, "job.started");
    const char *instance = event_text(reader, "job.started", "instance");
    WAIT_UNTIL(db_count(fixture->repository, "steps", "{'_id.instance': '%s', 'counts.read': {'$gt': 0}}",
                        instance));
    assert_int_equal(process_stop(reader, signal), signal == SIGKILL ? 128 + SIGKILL : 3);
}

static void see_through(Fixture *fixture, const Kind *kind, int round, Process *reader) {
    switch (kind->fate) {
    case COMPLETES:
        exited(reader, 0);
        return;
    case IS_REPLAYED:
        exited(reader, 0);
        exited(start_chunkline(fixture, "replay", kind->name, write_job(fixture, kind, round, BAD_ITEM)), 0);
        return;
    case FAILS_AND_STARTS_AGAIN:
        exited(reader, 1);
        run_job_again(fixture, write_job(fixture, kind, round, BAD_ITEM), 0);
        return;
    case FAILS_AND_IS_ABANDONED:
        exited(reader, 1);
        break;
    case IS_STOPPED_AND_ABANDONED:
        interrupt(fixture, reader, SIGTERM);
        break;
    case IS_KILLED_AND_ABANDONED:
        interrupt(fixture, reader, SIGKILL);
        break;
    }
    exited(start_chunkline(fixture, "abandon", kind->name), 0);
}

// All kinds run at once. The long ones, which come last, are ended first.
static void run_round(Fixture *fixture, int round) {
    Process *readers[KIND_COUNT];
    for (int index = 0; index < KIND_COUNT; index++) {
        readers[index] = start_reader(fixture, write_job(fixture, &KINDS[index], round, nullptr),
                                      KINDS[index].fate == IS_KILLED_AND_ABANDONED ? SHORT_LEASE : nullptr);
    }
    for (int index = KIND_COUNT; index-- > 0;) {
        see_through(fixture, &KINDS[index], round, readers[index]);
    }
}

static int64_t entry_count(const char *folder, const char *pattern) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    int64_t count = 0;
    for (const char *name; (name = g_dir_read_name(listing));) {
        count += g_pattern_match_simple(pattern, name);
    }
    return count;
}

typedef struct {
    int64_t kib;
    int64_t descriptors;
} Footprint;

static Footprint footprint_of(Fixture *fixture, Process *node) {
    assert_true(process_running(node));
    g_autofree char *status = file_text(fixture_text(fixture, "/proc/%d/status", process_id(node)));
    return (Footprint){g_ascii_strtoll(strstr(status, "VmRSS:") + strlen("VmRSS:"), nullptr, 10),
                       entry_count(fixture_text(fixture, "/proc/%d/fd", process_id(node)), "*")};
}

typedef struct {
    Footprint broker;
    Footprint worker;
    int64_t sessions;
    int64_t cursors;
} Reading;

// The server forgets the sessions that were ended only when it writes down the others.
static int64_t session_count(Fixture *fixture) {
    db_do(fixture->admin, "{'refreshLogicalSessionCacheNow': 1}");
    g_autoptr(mongoc_client_t) client = db_connect(db_test_uri());
    g_autoptr(mongoc_database_t) config = mongoc_client_get_database(client, "config");
    return db_count(config, "system.sessions", "{}");
}

static Reading take_reading(Fixture *fixture, Nodes nodes, int jobs) {
    assert_tidy(fixture);
    assert_int_equal(db_count(fixture->repository, "rejects", "{}"), 0);
    assert_int_equal(entry_count(fixture_text(fixture, "%s/out", fixture->folder), ".*"), 0);
    g_autoptr(bson_t) status = db_ask(fixture->admin, "{'serverStatus': 1}");
    Reading now = {footprint_of(fixture, nodes.broker), footprint_of(fixture, nodes.worker),
                   session_count(fixture),
                   value_integer(value_at_path(value_of_bson(status), "metrics.cursor.open.total"))};
    g_print("| %d | %" PRId64 " | %" PRId64 " | %" PRId64 " | %" PRId64 " | %" PRId64 " | %" PRId64 " |\n",
            jobs, now.broker.kib, now.broker.descriptors, now.worker.kib, now.worker.descriptors,
            now.sessions, now.cursors);
    return now;
}

static void assert_flat(Footprint warm, Footprint last) {
    assert_in_range(last.kib, 0, warm.kib + SPARE_KIB);
    assert_in_range(last.descriptors, 0, warm.descriptors + SPARE_DESCRIPTORS);
}

static void nothing_grows_over_many_jobs(Fixture *fixture) {
    int rounds = MAX(argument_count("SOAK_JOBS", g_getenv("SOAK_JOBS"), 1000) / KIND_COUNT / REPORTS, 1);
    documents_generate(
        fixture->db, "source", ITEMS,
        "'amount': {'$toDecimal': '$_id'}, "
        "'at': {'$add': [{'$date': '2024-03-01T00:00:00Z'}, {'$multiply': ['$_id', 3600000]}]}");
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}");
    documents_generate(fixture->db, "updated", ITEMS, "'round': 0");
    documents_generate(fixture->db, "long", 20'000, "'amount': 1");
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    Nodes nodes = {.broker = start_broker(fixture),
                   .worker =
                       start_worker(fixture, fixture_text(fixture, "CHUNKLINE_THREADS=%d", WORKER_THREADS))};
    g_print("| jobs | broker KiB | descriptors | worker KiB | descriptors | server's sessions | cursors |\n");
    Reading warm = {};
    Reading last = {};
    for (int round = 1; round <= rounds * REPORTS; round++) {
        run_round(fixture, round);
        last = round % rounds == 0 ? take_reading(fixture, nodes, round * KIND_COUNT) : last;
        warm = round == rounds * WARM_UP_REPORTS ? last : warm;
    }
    assert_int_equal(db_count(fixture->db, "inserted", "{}"), rounds * REPORTS * ITEMS);
    assert_flat(warm.broker, last.broker);
    assert_flat(warm.worker, last.worker);
    int64_t judged_rounds = (int64_t)rounds * (REPORTS - WARM_UP_REPORTS);
    assert_in_range(last.sessions, 0, warm.sessions + (judged_rounds * KIND_COUNT * SESSIONS_OF_A_JOB));
    // One reader a round is killed, and cannot close its cursor.
    assert_in_range(last.cursors, 0, warm.cursors + judged_rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(nothing_grows_over_many_jobs)};
    return RUN_END_TO_END(tests);
}
