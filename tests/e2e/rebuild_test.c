// `rebuild` replaces the target's contents, all at once or not at all, and nothing else about it.
#include "tests/support/copying.h"

static const char OLD[] = "{'_id': 'old', 'code': 0}";

static unsigned staging_count(const Fixture *fixture) {
    return collection_count(fixture->db, "^chunkline_staging");
}

// The target's options and indexes. The caller frees the text.
static char *target_settings(const Fixture *fixture) {
    g_autoptr(bson_t) listing = db_ask(fixture->db, "{'listCollections': 1, 'filter': {'name': 'target'}}");
    Value entry = value_field(value_at_path(value_of_bson(listing), "cursor.firstBatch"), "0");
    g_autofree char *options = value_json(value_field(entry, "options"));
    g_autoptr(bson_t) specs = db_first(
        fixture->db, "target",
        "{'$indexStats': {}}, {'$sort': {'name': 1}}, {'$group': {'_id': 0, 'all': {'$push': '$spec'}}}");
    g_autofree char *indexes = specs ? value_json(value_of_bson(specs)) : nullptr;
    return g_strconcat(options, indexes, nullptr);
}

static void assert_rebuild_keeps_settings(Fixture *fixture, int written) {
    for (const char *const *write = WORDS("mode: rebuild", "mode: rebuild, scope: {_id: {$exists: true}}");
         *write; write++) {
        db_insert(fixture->db, "target", "%s", OLD);
        g_autofree char *before = target_settings(fixture);
        assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = *write), 0), written, 0);
        g_autofree char *after = target_settings(fixture);
        assert_string_equal(after, before);
        assert_same_documents(fixture->db, "target", fixture->db, "source");
        assert_int_equal(staging_count(fixture), 0);
    }
}

static void indexes_validator_and_options_are_kept(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 500});
    db_do(fixture->db,
          "{'create': 'target', 'validator': {'kind': {'$ne': 'unheard of'}}, 'validationLevel': 'moderate', "
          "'validationAction': 'warn', 'changeStreamPreAndPostImages': {'enabled': true}, "
          "'storageEngine': {'wiredTiger': {'configString': 'block_compressor=zstd'}}}");
    db_do(fixture->db,
          "{'createIndexes': 'target', 'indexes': ["
          "{'key': {'account': 1, 'at': -1}, 'name': 'compound', 'hidden': true}, "
          "{'key': {'expires': 1}, 'name': 'ttl', 'expireAfterSeconds': 60}, "
          "{'key': {'memo': 'text'}, 'name': 'words', 'weights': {'memo': 3}}, "
          "{'key': {'tags.$**': 1}, 'name': 'wildcard'}, "
          "{'key': {'place': '2dsphere'}, 'name': 'map'}, "
          "{'key': {'amount': 1}, 'name': 'some', 'partialFilterExpression': {'kind': 'debit'}}]}");
    assert_rebuild_keeps_settings(fixture, 500);
}

static void a_collation_and_unique_indexes_are_kept(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 'a', 'code': 'x'}, {'_id': 'b', 'code': 'X'}");
    db_do(fixture->db, "{'create': 'target', 'collation': {'locale': 'fr', 'strength': 2}}");
    db_do(fixture->db,
          "{'createIndexes': 'target', 'indexes': [{'key': {'name': 1}, 'name': 'inherits'}, "
          "{'key': {'code': 1}, 'name': 'exact', 'unique': true, 'collation': {'locale': 'simple'}}, "
          "{'key': {'on': 1}, 'name': 'ttl', 'unique': true, 'sparse': true, 'expireAfterSeconds': 60}]}");
    assert_rebuild_keeps_settings(fixture, 2);
}

static void a_clustered_target_keeps_its_expiry(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    db_do(fixture->db, "{'create': 'target', 'expireAfterSeconds': 3600, "
                       "'clusteredIndex': {'key': {'_id': 1}, 'unique': true, 'name': 'cluster'}}");
    assert_rebuild_keeps_settings(fixture, 2);
}

// Leaves an unfinished instance whose item 2 is invalid, and returns its job.
static const char *fail_a_rebuild_of_three_items(Fixture *fixture, int chunk_size) {
    db_insert(fixture->db, "source", "{'_id': 1, 'code': 1}, {'_id': 2, 'code': -2}, {'_id': 3, 'code': 3}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'code': {'$gte': 0}}}");
    db_insert(fixture->db, "target", "%s", OLD);
    const char *job = COPY_JOB(fixture, .write = "mode: rebuild", .chunk_size = chunk_size);
    assert_fails(start_chunkline(fixture, "run", job), "the item with _id 2: Document failed validation");
    assert_holds(fixture->db, "target", OLD);
    assert_int_equal(staging_count(fixture), 1);
    return job;
}

static void a_failure_leaves_the_old_target_until_the_source_is_mended(Fixture *fixture) {
    const char *job = fail_a_rebuild_of_three_items(fixture, 3);
    mend_document(fixture->db, "source", 2, "'code': 2");
    mend_document(fixture->db, "source", 3, "'code': 30");
    assert_completed(run_job(fixture, job, 0), 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
    assert_int_equal(staging_count(fixture), 0);
}

static void a_failed_rebuild_resumes_once_the_validator_is_lifted(Fixture *fixture) {
    const char *job = fail_a_rebuild_of_three_items(fixture, 1);
    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    assert_completed(run_job(fixture, job, 0), 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void again_clears_the_staging_of_an_unfinished_instance(Fixture *fixture) {
    fail_a_rebuild_of_three_items(fixture, 1);
    const char *job = COPY_JOB(fixture, .read = "filter: {_id: 3}", .write = "mode: rebuild");
    Process *fresh = run_job_again(fixture, job, 0);
    assert_completed(fresh, 1, 0);
    assert_int_equal(event_count(fresh, "instance.abandoned"), 1);
    assert_holds(fixture->db, "target", "{'_id': 3, 'code': 3}");
    assert_int_equal(staging_count(fixture), 0);
}

static void results_that_clash_fail_naming_the_later_item(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'code': 7}, {'_id': 2, 'code': 8}, {'_id': 3, 'code': 7}");
    db_insert(fixture->db, "target", "%s", OLD);
    const char *job =
        COPY_JOB(fixture, .process = "{$set: {_id: $code}}", .write = "mode: rebuild", .chunk_size = 1);
    assert_fails(start_chunkline(fixture, "run", job), "the item with _id 3: E11000");

    create_unique_index(fixture->db, "target", "'code': 1");
    job = COPY_JOB(fixture, .write = "mode: rebuild", .chunk_size = 1);
    assert_fails(start_chunkline(fixture, "run", job, "--again"), "the item with _id 3: E11000");
    assert_holds(fixture->db, "target", OLD);

    mend_document(fixture->db, "source", 3, "'code': 9");
    assert_completed(run_job(fixture, job, 0), 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void ids_that_clash_only_under_the_collation_of_the_target_fail(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 'A'}, {'_id': 'a'}");
    db_do(fixture->db, "{'create': 'target', 'collation': {'locale': 'en', 'strength': 2}}");
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .write = "mode: rebuild")), "E11000");
}

static void an_index_build_may_outlast_the_sockets_time_limit(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    db_do(fixture->db, "{'createIndexes': 'target', 'indexes': [{'key': {'a': 1}, 'name': 'slow'}]}");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s&socketTimeoutMS=1500&serverSelectionTimeoutMS=2000",
                db_test_uri());
    fail_point_set(fixture, "{'times': 3}",
                   "'failCommands': ['createIndexes'], 'blockConnection': true, 'blockTimeMS': 1700");
    Process *run = run_job(fixture, COPY_JOB(fixture, .write = "mode: rebuild"), 0);
    assert_completed(run, 1, 0);
    assert_true(event_count(run, "database.waiting") > 0);
}

static void an_index_that_cannot_be_built_fails_with_the_remedy(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'a': [1], 'b': [2]}");
    db_insert(fixture->db, "target", "%s", OLD);
    db_do(fixture->db, "{'createIndexes': 'target', 'indexes': [{'key': {'a': 1, 'b': 1}, 'name': 'both'}]}");
    const char *job = COPY_JOB(fixture, .write = "mode: rebuild");
    Process *failed = assert_fails(start_chunkline(fixture, "run", job), "cannot index parallel arrays");
    assert_contains(event_text(failed, "job.finished", "error"), "--again");
    assert_holds(fixture->db, "target", OLD);

    db_do(fixture->db, "{'dropIndexes': 'target', 'index': 'both'}");
    assert_completed(run_job(fixture, job, 0), 1, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void no_results_empty_the_target_only_if_that_is_allowed(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source'}");
    db_insert(fixture->db, "target", "%s", OLD);
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .write = "mode: rebuild")), "allow_empty");
    assert_holds(fixture->db, "target", OLD);
    assert_completed(run_job(fixture, COPY_JOB(fixture, .write = "mode: rebuild, allow_empty: true"), 0), 0,
                     0);
    assert_int_equal(collection_count(fixture->db, "target"), 1);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 0);
}

static void a_rebuild_with_no_results_completes_once_the_source_is_filled(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source'}");
    const char *job = COPY_JOB(fixture, .write = "mode: rebuild");
    assert_fails(start_chunkline(fixture, "run", job), "the rebuild has no results");
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_completed(run_job(fixture, job, 0), 1, 0);
    assert_holds(fixture->db, "target", "{'_id': 1}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(indexes_validator_and_options_are_kept),
        END_TO_END(a_collation_and_unique_indexes_are_kept),
        END_TO_END(a_clustered_target_keeps_its_expiry),
        END_TO_END(a_failure_leaves_the_old_target_until_the_source_is_mended),
        END_TO_END(a_failed_rebuild_resumes_once_the_validator_is_lifted),
        END_TO_END(again_clears_the_staging_of_an_unfinished_instance),
        END_TO_END(results_that_clash_fail_naming_the_later_item),
        END_TO_END(ids_that_clash_only_under_the_collation_of_the_target_fail),
        END_TO_END(an_index_build_may_outlast_the_sockets_time_limit),
        END_TO_END(an_index_that_cannot_be_built_fails_with_the_remedy),
        END_TO_END(no_results_empty_the_target_only_if_that_is_allowed),
        END_TO_END(a_rebuild_with_no_results_completes_once_the_source_is_filled),
    };
    return RUN_END_TO_END(tests);
}
