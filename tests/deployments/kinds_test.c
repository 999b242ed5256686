// Standalone servers and special collections, beyond what the end-to-end tests show of them.
#include "tests/support/copying.h"

static void a_standalone_server_feeds_a_replica_set_and_files(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){.standalone = true})->uri;
    mongoc_database_t *alone = fixture_connect(fixture, uri);
    ledger_generate(alone, "source", (LedgerShape){.entries = 500, .days = 3});
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_ALONE=%s&readPreference=secondaryPreferred", uri);
    assert_completed(
        run_job(fixture, COPY_JOB(fixture, .read = "connection: alone", .partition = "field: at, by: day"),
                0),
        500, 0);
    assert_same_documents(fixture->db, "target", alone, "source");

    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", uri);
    create_unique_index(alone, "unique", "'reference': 1");
    const Copy refused[] = {{.target = "@db.source", .write = "mode: update"},
                            {.target = "@db.source", .write = "mode: delete"},
                            {.write = "mode: rebuild", .process = "{$group: {_id: $kind}}"},
                            {.write = "mode: rebuild", .process = "{$set: {_id: $reference}}"},
                            {.write = "mode: rebuild", .skip_limit = 1},
                            {.write = "mode: rebuild, scope: {kind: debit}"},
                            {.write = "mode: rebuild", .target = "@db.unique"}};
    for (size_t index = 0; index < G_N_ELEMENTS(refused); index++) {
        assert_usage_error(start_chunkline(fixture, "run", copy_job(fixture, refused[index])),
                           "start it as a replica set");
    }
    assert_int_equal(collection_count(alone, ""), 2);
    assert_int_equal(
        collection_count(fixture_connect_to(fixture, uri, fixture_text(fixture, "@db_repository")), ""), 0);

    run_job(
        fixture,
        fixture_file(
            fixture, "export.yaml",
            "job: export\nsteps: [{name: out, read: {collection: @db.source}, write: {file: out.bson}}]\n"),
        0);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", db_test_uri());
    run_job(
        fixture,
        fixture_file(
            fixture, "import.yaml",
            "job: import\nsteps: [{name: in, read: {file: out.bson}, write: {collection: @db.imported}}]\n"),
        0);
    assert_same_documents(fixture->db, "imported", alone, "source");
}

static void no_mode_writes_to_a_view_a_time_series_or_a_capped_collection(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    db_do(fixture->db, "{'create': 'view', 'viewOn': 'source'}");
    db_do(fixture->db, "{'create': 'series', 'timeseries': {'timeField': 'at'}}");
    db_do(fixture->db, "{'create': 'capped', 'capped': true, 'size': 4096}");
    const char *const kinds[][2] = {{"@db.view", "is a view"},
                                    {"@db.series", "is a time-series collection"},
                                    {"@db.capped", "is capped"}};
    for (size_t index = 0; index < G_N_ELEMENTS(kinds); index++) {
        const char *name = kinds[index][0];
        for (const char *const *mode = WORDS("mode: insert", "mode: upsert", "mode: delete", "mode: rebuild");
             *mode; mode++) {
            assert_run_refused(fixture, COPY_JOB(fixture, .target = name, .write = *mode), kinds[index][1]);
        }
        assert_run_refused(fixture,
                           COPY_JOB(fixture, .source = name, .target = name, .write = "mode: update"),
                           kinds[index][1]);
    }
}

static void a_view_of_a_time_series_is_read_through_a_tasklets_copy(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'series', 'timeseries': {'timeField': 'at'}}");
    db_insert(fixture->db, "series", "{'_id': 1, 'at': {'$date': '2024-01-01T00:00:00Z'}, 'n': 5}");
    db_do(fixture->db, "{'create': 'view', 'viewOn': 'series', 'pipeline': [{'$project': {'n': 1}}]}");
    const char *job =
        fixture_file(fixture, "job.yaml",
                     "job: viewing\n"
                     "steps:\n"
                     "  - {name: fix, task: {database: @db, command: {aggregate: view, pipeline: [$out: "
                     "copy], cursor: {}}}}\n"
                     "  - {name: read, read: {collection: @db.copy}, write: {collection: @db.target}}\n");
    assert_completed(run_job(fixture, job, 0), 1, 0);
    assert_holds(fixture->db, "target", "{'_id': 1, 'n': 5}");
}

static void a_capped_source_resumes_after_it_has_dropped_the_checkpoint(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source', 'capped': true, 'size': 4096, 'max': 3}");
    db_insert(fixture->db, "source", "{'_id': 2}, {'_id': 1}, {'_id': 3}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': 1}}");
    const char *job = COPY_JOB(fixture, .chunk_size = 1);
    run_job(fixture, job, 1);
    db_insert(fixture->db, "source", "{'_id': 4}");
    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    assert_completed(run_job(fixture, job, 0), 3, 0);
    assert_holds(fixture->db, "target", "{'_id': 1}, {'_id': 3}, {'_id': 4}");
}

static void a_collated_target_takes_each_mode_by_its_own_equality(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 'A'}, {'_id': 'a'}, {'_id': 'b'}");
    db_do(fixture->db, "{'create': 'target', 'collation': {'locale': 'en', 'strength': 2}}");
    assert_run_refused(fixture, COPY_JOB(fixture, .write = "mode: upsert"), "has a collation");
    for (const char *const *mode = WORDS("mode: insert", "mode: rebuild"); *mode; mode++) {
        assert_event(run_job_again(fixture, COPY_JOB(fixture, .write = *mode, .skip_limit = 1), 0),
                     "step.finished", "{'written': 2, 'write_skips': 1}");
        assert_holds(fixture->db, "target", "{'_id': 'A'}, {'_id': 'b'}");
    }
    const char *job = COPY_JOB(fixture, .source = "@db.target", .read = "filter: {_id: a}",
                               .process = "{$set: {n: 1}}", .write = "mode: update");
    assert_completed(run_job_again(fixture, job, 0), 1, 0);
    assert_holds(fixture->db, "target", "{'_id': 'A', 'n': 1}, {'_id': 'b'}");
    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = "mode: delete"), 0), 2, 1);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_standalone_server_feeds_a_replica_set_and_files),
        END_TO_END(no_mode_writes_to_a_view_a_time_series_or_a_capped_collection),
        END_TO_END(a_view_of_a_time_series_is_read_through_a_tasklets_copy),
        END_TO_END(a_capped_source_resumes_after_it_has_dropped_the_checkpoint),
        END_TO_END(a_collated_target_takes_each_mode_by_its_own_equality),
    };
    return RUN_END_TO_END(tests);
}
