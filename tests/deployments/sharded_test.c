// A sharded cluster as source and as target.
#include "tests/support/shards.h"

constexpr int ENTRIES = 2000;
static const char MIDDLE[] = "'ACC-000100'";
static const char SCALED[] = "{'$set': {'amount': {'$multiply': ['$amount', 100]}}}";

static void copy_collection(const Fixture *fixture, const char *from, const char *stages, const char *to) {
    db_do(fixture->db, "{'aggregate': '%s', 'pipeline': [%s{'$out': '%s'}], 'cursor': {}}", from, stages, to);
}

// `plain` is its unsharded copy. Half of `source` is there twice, once as orphans.
static void make_sharded_ledger(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = ENTRIES, .days = 4});
    copy_collection(fixture, "source", "", "plain");
    shard_by_range(fixture, "source", "account", MIDDLE);
}

static void every_way_of_reading_gives_each_document_once_despite_orphans(Fixture *fixture) {
    make_sharded_ledger(fixture);
    const char *const partitions[] = {
        nullptr, "field: at, by: day, handler: remote", "field: at, by: day, handler: local",
        "field: account, by: key, count: 3, handler: chunks", "field: _id, by: key, count: 3"};
    for (size_t index = 0; index < G_N_ELEMENTS(partitions); index++) {
        const char *job =
            COPY_JOB(fixture, .write = "mode: rebuild", .partition = partitions[index], .chunk_size = 700);
        assert_completed(run_job_again(fixture, job, 0), ENTRIES, 0);
        assert_same_documents(fixture->db, "target", fixture->db, "plain");
    }
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s&readConcernLevel=available", db_test_uri());
    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = "mode: rebuild"), 0), ENTRIES, 0);
    assert_tidy(fixture);
}

static void assert_every_mode_writes(Fixture *fixture) {
    const char *by_day = "field: at, by: day";
    assert_completed(run_job(fixture, COPY_JOB(fixture, .partition = by_day), 0), ENTRIES, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "plain");

    int debits = (int)db_count(fixture->db, "plain", "{'kind': 'debit'}");
    const char *marked = "{'$set': {'memo': {'$cond': [{'$eq': ['$kind', 'debit']}, 'out', '$memo']}}}";
    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .process = marked, .write = "mode: upsert"), 0),
                     debits, ENTRIES - debits);
    assert_equals_pipeline(fixture->db, "target", "plain", marked);

    assert_completed(
        run_job_again(fixture,
                      COPY_JOB(fixture, .source = "@db.target", .process = SCALED, .write = "mode: update"),
                      0),
        ENTRIES, 0);
    assert_equals_pipeline(fixture->db, "target", "plain", fixture_text(fixture, "%s, %s", marked, SCALED));

    assert_completed(run_job_again(fixture,
                                   COPY_JOB(fixture, .source = "@db.target", .read = "filter: {kind: debit}",
                                            .write = "mode: delete"),
                                   0),
                     debits, 0);
    assert_equals_pipeline(fixture->db, "target", "plain",
                           fixture_text(fixture, "{'$match': {'kind': {'$ne': 'debit'}}}, %s", SCALED));
    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = "mode: delete"), 0), ENTRIES - debits,
                     debits);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 0);
    assert_tidy(fixture);
}

static void every_mode_writes_to_ranges_of_another_field(Fixture *fixture) {
    make_sharded_ledger(fixture);
    shard_by_range(fixture, "target", "account", MIDDLE);
    assert_every_mode_writes(fixture);
}

static void every_mode_writes_to_hashes_of_the_id(Fixture *fixture) {
    make_sharded_ledger(fixture);
    shard_by_hash(fixture, "target", "_id");
    assert_every_mode_writes(fixture);
}

static void groups_span_shards_and_go_by_a_unique_key(Fixture *fixture) {
    make_sharded_ledger(fixture);
    const char *by_kind =
        "{'$group': {'_id': '$kind', 'total': {'$sum': '$amount'}, 'last': {'$max': '$at'}}}";
    run_job(
        fixture,
        COPY_JOB(fixture, .process = by_kind, .write = "mode: rebuild", .partition = "field: at, by: day"),
        0);
    assert_equals_pipeline(fixture->db, "target", "plain", by_kind);

    create_unique_index(fixture->db, "totals", "'account': 1, 'kind': 1");
    shard_by_range(fixture, "totals", "account", MIDDLE);
    for (int factor = 1; factor <= 2; factor++) {
        const char *by_account =
            fixture_text(fixture,
                         "{'$group': {'_id': {'account': '$account', 'kind': '$kind'}, 'n': {'$sum': %d}}}, "
                         "{'$set': {'account': '$_id.account', 'kind': '$_id.kind'}}",
                         factor);
        run_job_again(fixture,
                      COPY_JOB(fixture, .process = by_account, .target = "@db.totals",
                               .write = "mode: upsert, key: [account, kind]"),
                      0);
        assert_equals_pipeline(fixture->db, "totals", "plain", by_account);
    }
    assert_tidy(fixture);
}

static void a_file_goes_out_of_one_sharded_collection_and_into_another(Fixture *fixture) {
    make_sharded_ledger(fixture);
    shard_by_hash(fixture, "target", "account");
    const char *job = fixture_file(
        fixture, "job.yaml",
        "job: through\n"
        "steps:\n"
        "  - {name: out, read: {collection: @db.source}, write: {file: ledger.bson}}\n"
        "  - {name: in, read: {file: ledger.bson}, write: {collection: @db.target}, chunk_size: 700}\n");
    assert_completed(run_job(fixture, job, 0), ENTRIES, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "plain");
}

static void a_rebuild_keeps_to_its_scope_and_refuses_a_sharded_target(Fixture *fixture) {
    make_sharded_ledger(fixture);
    assert_run_refused(
        fixture, COPY_JOB(fixture, .source = "@db.plain", .target = "@db.source", .write = "mode: rebuild"),
        "is sharded");
    copy_collection(fixture, "plain", "{'$set': {'memo': 'old'}}, ", "target");
    run_job(
        fixture,
        COPY_JOB(fixture, .read = "filter: {kind: debit}", .write = "mode: rebuild, scope: {kind: debit}"),
        0);
    assert_equals_pipeline(fixture->db, "target", "plain",
                           "{'$set': {'memo': {'$cond': [{'$eq': ['$kind', 'debit']}, '$memo', 'old']}}}");
}

static void items_that_shards_refuse_are_skipped_and_replayed(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source'}");
    documents_generate(fixture->db, "source", 60, "'k': {'$mod': ['$_id', 2]}");
    db_insert(fixture->db, "source", "{'_id': 60, 'k': [0, 1]}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': {'$nin': [7, 8, 41]}}}");
    shard_by_range(fixture, "target", "k", "1");
    db_insert(fixture->db, "target", "{'_id': 20, 'k': 0}");
    assert_event(run_job(fixture, COPY_JOB(fixture, .skip_limit = 5), 0), "step.finished",
                 "{'written': 56, 'write_skips': 5}");
    assert_equals_pipeline(fixture->db, "target", "source", "{'$match': {'_id': {'$nin': [7, 8, 41, 60]}}}");
    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    process_wait(start_chunkline(fixture, "replay", "copying"));
    assert_equals_pipeline(fixture->db, "target", "source", "{'$match': {'_id': {'$ne': 60}}}");
}

static const char *scaling_job(Fixture *fixture) {
    return COPY_JOB(fixture, .process = SCALED, .target = "@db.source", .write = "mode: update",
                    .chunk_size = 50);
}

static void a_frozen_workers_transaction_is_ended_on_both_shards(Fixture *fixture) {
    make_sharded_ledger(fixture);
    start_own_broker(fixture);
    Process *reader = start_reader(fixture, scaling_job(fixture));
    Process *frozen = freeze_worker_in(fixture, DUTY_WRITE);
    start_worker(fixture);
    // Well short of the minute after which the shards themselves would end it.
    assert_int_equal(process_wait_within(reader, 40), 0);
    process_signal(frozen, SIGCONT);
    event_await(frozen, "chunk.dropped");
    assert_completed(reader, ENTRIES, 0);
    assert_equals_pipeline(fixture->db, "source", "plain", SCALED);
}

// One range of the source moves under the reader's open cursor, and one of `written` while workers commit.
static void run_through_migrations(Fixture *fixture, const char *job, const char *written) {
    start_own_broker(fixture);
    Process *reader = start_reader(fixture, job);
    Process *worker = start_faulty_worker(fixture, WORDS("FAULT=freeze-before-write"));
    await_frozen(worker);
    process_signal(reader, SIGSTOP);
    process_signal(worker, SIGCONT);
    shard_move_range(fixture, "source", "account", "'ACC-000050'");
    process_signal(reader, SIGCONT);
    shard_move_range(fixture, written, "account", "'ACC-000030'");
    assert_completed(reader, ENTRIES, 0);
}

static void an_update_outlasts_migrations(Fixture *fixture) {
    make_sharded_ledger(fixture);
    run_through_migrations(fixture, scaling_job(fixture), "source");
    assert_equals_pipeline(fixture->db, "source", "plain", SCALED);
}

static void a_copy_outlasts_migrations_of_its_source_and_target(Fixture *fixture) {
    make_sharded_ledger(fixture);
    shard_by_range(fixture, "target", "account", MIDDLE);
    run_through_migrations(fixture, COPY_JOB(fixture, .chunk_size = 20), "target");
    assert_same_documents(fixture->db, "target", fixture->db, "plain");
}

static void a_worker_that_wakes_after_the_rename_brings_no_staging_back(Fixture *fixture) {
    make_sharded_ledger(fixture);
    start_own_broker(fixture);
    Process *reader = start_reader(fixture, COPY_JOB(fixture, .write = "mode: rebuild", .chunk_size = 300));
    Process *frozen = start_faulty_worker(fixture, WORDS(SHORT_LEASE, "FAULT=freeze-before-write"));
    await_frozen(frozen);
    start_worker(fixture);
    assert_completed(reader, ENTRIES, 0);
    process_signal(frozen, SIGCONT);
    event_await(frozen, "chunk.dropped");
    assert_same_documents(fixture->db, "target", fixture->db, "plain");
    assert_tidy(fixture);
}

static void a_router_keeps_the_rate_and_cannot_show_lag(Fixture *fixture) {
    make_sharded_ledger(fixture);
    Process *run =
        run_job(fixture,
                fixture_file(fixture, "job.yaml",
                             "{job: paced, steps: [{name: copy, read: {collection: @db.source}, "
                             "write: {collection: @db.target}, throttle: {rate: %d, max_lag: 5}}]}",
                             ENTRIES),
                0);
    assert_completed(run, ENTRIES, 0);
    assert_true(event_integer(run, "step.finished", "commits") > 2);
    assert_int_equal(event_count(run, "throttle.blind"), 1);
    assert_contains(event_text(run, "throttle.blind", "message"), "a router");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(every_way_of_reading_gives_each_document_once_despite_orphans),
        END_TO_END(every_mode_writes_to_ranges_of_another_field),
        END_TO_END(every_mode_writes_to_hashes_of_the_id),
        END_TO_END(groups_span_shards_and_go_by_a_unique_key),
        END_TO_END(a_file_goes_out_of_one_sharded_collection_and_into_another),
        END_TO_END(a_rebuild_keeps_to_its_scope_and_refuses_a_sharded_target),
        END_TO_END(items_that_shards_refuse_are_skipped_and_replayed),
        END_TO_END(a_frozen_workers_transaction_is_ended_on_both_shards),
        END_TO_END(an_update_outlasts_migrations),
        END_TO_END(a_copy_outlasts_migrations_of_its_source_and_target),
        END_TO_END(a_worker_that_wakes_after_the_rename_brings_no_staging_back),
        END_TO_END(a_router_keeps_the_rate_and_cannot_show_lag),
    };
    return RUN_ON_SHARDS(tests);
}
