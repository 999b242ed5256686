// Sources as they really are: empty, missing, oddly keyed, huge.
#include "tests/support/copying.h"

static void an_empty_source_completes_with_nothing_read(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source'}");
    assert_completed(run_job(fixture, COPY_JOB(fixture), 0), 0, 0);
}

static void a_missing_source_fails_until_it_exists(Fixture *fixture) {
    const char *job = COPY_JOB(fixture);
    assert_fails(start_chunkline(fixture, "run", job), fixture_text(fixture, "@db.source does not exist"));
    assert_int_equal(collection_count(fixture->db, ""), 0);
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_completed(run_job(fixture, job, 0), 1, 0);
}

// The target's validator lets one more item through on each run. With a unique index, an upsert commits in
// source order, and would count an item that it met twice as unchanged.
static void assert_resumes_at_each_id(Fixture *fixture, const char *const *ids_in_order) {
    int count = 0;
    for (; ids_in_order[count]; count++) {
        db_insert(fixture->db, "source", "{'_id': %s, 'n': %d}", ids_in_order[count], count);
    }
    create_unique_index(fixture->db, "target", "'n': 1");
    const char *job = COPY_JOB(fixture, .write = "mode: upsert", .chunk_size = 1);
    start_broker(fixture);
    start_worker(fixture);
    for (int allowed = 1; allowed <= count; allowed++) {
        db_do(fixture->db, "{'collMod': 'target', 'validator': {'n': {'$lt': %d}}}", allowed);
        Process *reader = exited(start_reader(fixture, job), allowed < count ? 1 : 0);
        assert_event(reader, "step.finished", "{'read': %d, 'written': %d}", allowed, allowed);
    }
    db_do(fixture->db, "{'aggregate': 'source', 'pipeline': [{'$out': 'uncollated'}], 'cursor': {}}");
    assert_int_equal(assert_same_documents(fixture->db, "target", fixture->db, "uncollated"), count);
}

static void ids_of_mixed_types_resume_at_each_boundary(Fixture *fixture) {
    assert_resumes_at_each_id(
        fixture, WORDS("{'$minKey': 1}", "null", "{'$numberDouble': 'NaN'}", "1", "{'$numberDecimal': '1.5'}",
                       "'$text'", "{'a': 1}", "{'$binary': {'base64': 'AQID', 'subType': '00'}}",
                       "{'$oid': '65e1a0c0f1d2c3b4a5968778'}", "false", "{'$date': {'$numberLong': '-1'}}",
                       "{'$timestamp': {'t': 0, 'i': 0}}", "{'$maxKey': 1}"));
}

static void a_collated_source_resumes_in_its_own_order(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source', 'collation': {'locale': 'en', 'numericOrdering': true}}");
    assert_resumes_at_each_id(fixture, WORDS("'9'", "'10'", "'a'", "'B'"));
}

static void a_clustered_source_resumes_across_types(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source', 'clusteredIndex': {'key': {'_id': 1}, 'unique': true}}");
    assert_resumes_at_each_id(fixture, WORDS("1", "2.5", "'a'", "true"));
}

static void insert_padded(const Fixture *fixture, int id, size_t bytes, char filling) {
    g_autoptr(bson_t) bare = BCON_NEW("_id", BCON_INT32(id), "pad", "");
    g_autofree char *pad = g_strnfill(bytes - bare->len, filling);
    g_autoptr(bson_t) document = BCON_NEW("_id", BCON_INT32(id), "pad", BCON_UTF8(pad));
    db_insert_bson(fixture->db, "source", document);
}

static void documents_of_16_mib_pass_in_every_mode(Fixture *fixture) {
    insert_padded(fixture, 1, 100, 'a');
    insert_padded(fixture, 2, MAX_DOCUMENT_BYTES, 'b');
    insert_padded(fixture, 3, 100, 'c');
    for (const char *const *mode = WORDS("mode: insert", "mode: upsert", "mode: rebuild"); *mode; mode++) {
        db_do(fixture->db,
              "{'update': 'target', 'updates': [{'q': {}, 'u': {'$unset': {'pad': 1}}, 'multi': true}]}");
        assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = *mode), 0), 3, 0);
        assert_same_documents(fixture->db, "target", fixture->db, "source");
    }
}

static void a_result_past_16_mib_fails_naming_its_item(Fixture *fixture) {
    insert_padded(fixture, 1, 100, 'a');
    insert_padded(fixture, 2, MAX_DOCUMENT_BYTES / 2 + 100, 'b');
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .process = "{$set: {copy: $pad}}")),
                 "the item with _id 2: ");
    assert_int_equal(db_count(fixture->db, "target", "{'_id': 2}"), 0);
}

static void results_much_larger_than_their_items_commit_in_parts(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 300});
    g_autofree char *pad = g_strnfill(40'000, 'x');
    const char *process = fixture_text(fixture, "{$set: {pad: %s}}", pad);
    for (const char *const *mode = WORDS("mode: insert", "mode: rebuild"); *mode; mode++) {
        Process *run = run_job_again(fixture, COPY_JOB(fixture, .process = process, .write = *mode), 0);
        assert_completed(run, 300, 0);
        assert_true(event_integer(run, "step.finished", "commits") > 1);
        assert_equals_pipeline(fixture->db, "target", "source",
                               fixture_text(fixture, "{'$set': {'pad': '%s'}}", pad));
    }
}

static void a_text_filter_resumes_like_any_other(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'memo': 'rent paid'}, {'_id': 2, 'memo': 'salary'}, {'_id': 3, 'memo': 'Rents'}");
    db_do(fixture->db,
          "{'createIndexes': 'source', 'indexes': [{'key': {'memo': 'text'}, 'name': 'words'}]}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': 1}}");
    create_unique_index(fixture->db, "target", "'memo': 1");
    const char *job = COPY_JOB(fixture, .read = "filter: {$text: {$search: rent}}", .write = "mode: upsert",
                               .chunk_size = 1);
    assert_event(run_job(fixture, job, 1), "step.finished", "{'written': 1}");
    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    assert_completed(run_job(fixture, job, 0), 2, 0);
    assert_holds(fixture->db, "target", "{'_id': 1, 'memo': 'rent paid'}, {'_id': 3, 'memo': 'Rents'}");
}

static void a_filter_that_the_server_refuses_is_a_usage_error(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_run_refused(fixture, COPY_JOB(fixture, .read = "filter: {n: {$above: 1}}"),
                       "unknown operator: $above");
    assert_run_refused(fixture, COPY_JOB(fixture, .read = "filter: {$text: {$search: rent}}"), "job.yaml:4:");
}

static void a_filter_that_fails_on_a_document_fails_the_step(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 0}");
    const char *job = COPY_JOB(fixture, .read = "filter: {$expr: {$divide: [1, $n]}}");
    assert_fails(start_chunkline(fixture, "run", job), "by zero");
    mend_document(fixture->db, "source", 2, "'n': 2");
    assert_completed(run_job(fixture, job, 0), 2, 0);
}

static void views_time_series_and_capped_targets_are_refused(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    db_do(fixture->db, "{'create': 'view', 'viewOn': 'source'}");
    db_do(fixture->db, "{'create': 'series', 'timeseries': {'timeField': 'at'}}");
    db_do(fixture->db, "{'create': 'capped', 'capped': true, 'size': 4096}");
    assert_run_refused(fixture, COPY_JOB(fixture, .source = "@db.view"), "is a view");
    assert_run_refused(fixture, COPY_JOB(fixture, .source = "@db.series"), "is a time-series collection");
    assert_run_refused(fixture, COPY_JOB(fixture, .target = "@db.view", .write = "mode: rebuild"),
                       "is a view");
    assert_run_refused(fixture, COPY_JOB(fixture, .target = "@db.capped"), "is capped");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(an_empty_source_completes_with_nothing_read),
        END_TO_END(a_missing_source_fails_until_it_exists),
        END_TO_END(ids_of_mixed_types_resume_at_each_boundary),
        END_TO_END(a_collated_source_resumes_in_its_own_order),
        END_TO_END(a_clustered_source_resumes_across_types),
        END_TO_END(documents_of_16_mib_pass_in_every_mode),
        END_TO_END(a_result_past_16_mib_fails_naming_its_item),
        END_TO_END(results_much_larger_than_their_items_commit_in_parts),
        END_TO_END(a_text_filter_resumes_like_any_other),
        END_TO_END(a_filter_that_the_server_refuses_is_a_usage_error),
        END_TO_END(a_filter_that_fails_on_a_document_fails_the_step),
        END_TO_END(views_time_series_and_capped_targets_are_refused),
    };
    return RUN_END_TO_END(tests);
}
