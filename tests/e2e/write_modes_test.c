// `insert` and `upsert` on a live target, and what every mode must keep of a document.
#include "tests/support/copying.h"

static const char ODD_DOCUMENTS[] =
    "{'_id': 1, 'double': -0.0, 'nan': {'$numberDouble': 'NaN'}, 'text': 'a\\u0000b \\ud83d\\ude00', "
    "'nested': {'z': 1, 'a': [[], {}, null]}, 'binary': {'$binary': {'base64': 'AQID', 'subType': '80'}}, "
    "'old': {'$binary': {'base64': 'AQID', 'subType': '02'}}, 'undefined': {'$undefined': true}, "
    "'oid': {'$oid': '65e1a0c0f1d2c3b4a5968778'}, 'bool': true, 'date': {'$date': {'$numberLong': '-1'}}, "
    "'null': null, 'regex': {'$regularExpression': {'pattern': '^a', 'options': 'i'}}, "
    "'pointer': {'$dbPointer': {'$ref': 'a.b', '$id': {'$oid': '65e1a0c0f1d2c3b4a5968778'}}}, "
    "'code': {'$code': 'f()'}, 'symbol': {'$symbol': 's'}, 'scoped': {'$code': 'x', '$scope': {'x': 1}}, "
    "'int': 1, 'empty_stamp': {'$timestamp': {'t': 0, 'i': 0}}, 'long': {'$numberLong': '1'}, "
    "'decimal': {'$numberDecimal': '1.10'}, 'least': {'$minKey': 1}, 'most': {'$maxKey': 1}}, "
    "{'_id': 2, '': 1, 'a.b': 2, ' ': 3, '0': 4, 'twice': 5, 'twice': 6, 'inner': {'$price': 7, '': 8}}, "
    "{'_id': 3, '$price': 1}";

static void every_mode_keeps_odd_names_and_every_type(Fixture *fixture) {
    db_insert(fixture->db, "source", "%s", ODD_DOCUMENTS);
    assert_completed(run_job(fixture, COPY_JOB(fixture), 0), 3, 0);
    assert_holds(fixture->db, "target", ODD_DOCUMENTS);

    db_do(fixture->db, "{'drop': 'target'}");
    db_insert(fixture->db, "target", "{'_id': 1}, {'_id': 2}, {'_id': 3}");
    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = "mode: upsert"), 0), 3, 0);
    assert_holds(fixture->db, "target", ODD_DOCUMENTS);

    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = "mode: rebuild"), 0), 3, 0);
    assert_holds(fixture->db, "target", ODD_DOCUMENTS);
}

static void insert_writes_what_the_server_would_compute(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 3000});
    Process *run = run_job(fixture,
                           COPY_JOB(fixture, .read = "filter: {kind: {$ne: void}}", .chunk_size = 250,
                                    .process = "{$set: {owner.id: $account}}, {$unset: memo}"),
                           0);
    int written = (int)assert_equals_pipeline(
        fixture->db, "target", "source",
        "{'$match': {'kind': {'$ne': 'void'}}}, {'$set': {'owner.id': '$account'}}, {'$unset': 'memo'}");
    assert_completed(run, written, 0);
    assert_event(run, "step.finished", "{'commits': %d, 'rollbacks': 0, 'redelivered': 0}",
                 (written + 249) / 250);
}

static void a_key_that_the_target_holds_fails_until_it_is_removed(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}, {'_id': 3}, {'_id': 4}, {'_id': 5}");
    // Even with the same bytes, it is not this job's own write.
    db_insert(fixture->db, "target", "{'_id': 4}");
    const char *job = COPY_JOB(fixture, .chunk_size = 2);
    assert_fails(start_chunkline(fixture, "run", job), "the item with _id 4: E11000 duplicate key");
    assert_int_equal(db_count(fixture->db, "target", "{'_id': 3}"), 0);

    db_do(fixture->db, "{'delete': 'target', 'deletes': [{'q': {'_id': 4}, 'limit': 1}]}");
    assert_completed(run_job(fixture, job, 0), 5, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void an_invalid_item_fails_with_the_reason_until_it_is_mended(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': -2}, {'_id': 3, 'n': 3}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'n': {'$gt': 0}}}");
    const char *job = COPY_JOB(fixture, .chunk_size = 1);
    Process *failed =
        assert_fails(start_chunkline(fixture, "run", job), "the item with _id 2: Document failed validation");
    assert_contains(event_text(failed, "step.finished", "error"), "comparison failed");

    mend_document(fixture->db, "source", 2, "'n': 2");
    assert_completed(run_job(fixture, job, 0), 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void generated_ids_do_not_depend_on_chunks(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 0}, {'_id': 2, 'n': 0}, {'_id': '1', 'n': 0}");
    assert_completed(run_job(fixture, COPY_JOB(fixture, .process = "{$unset: _id}", .chunk_size = 1), 0), 3,
                     0);
    assert_int_equal(db_count(fixture->db, "target", "{'_id': {'$type': 'objectId'}, 'n': 0}"), 3);

    db_do(fixture->repository, "{'dropDatabase': 1}");
    run_job(fixture, COPY_JOB(fixture, .process = "{$unset: _id}", .target = "@db.other"), 0);
    assert_same_documents(fixture->db, "other", fixture->db, "target");
}

static void upsert_adds_replaces_and_leaves_the_identical(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'a': 1}, {'_id': 2, 'a': 2}, {'_id': 3, 'a': 3.0}, {'_id': 4, 'a': 1, 'b': 2}, "
              "{'_id': 5.0, 'a': 5}, {'_id': 6}");
    db_insert(fixture->db, "target",
              "{'_id': 1, 'a': 1}, {'_id': 2, 'old': 2}, {'_id': 3, 'a': 3}, {'_id': 4, 'b': 2, 'a': 1}, "
              "{'_id': 5}, {'_id': 7}");
    const char *job = COPY_JOB(fixture, .write = "mode: upsert");
    assert_completed(run_job(fixture, job, 0), 5, 1);
    assert_completed(run_job_again(fixture, job, 0), 0, 6);
    assert_holds(fixture->db, "target",
                 "{'_id': 1, 'a': 1}, {'_id': 2, 'a': 2}, {'_id': 3, 'a': 3.0}, {'_id': 4, 'a': 1, 'b': 2}, "
                 "{'_id': 5, 'a': 5}, {'_id': 6}, {'_id': 7}");
}

static void the_later_item_wins_within_and_across_chunks(Fixture *fixture) {
    db_insert(
        fixture->db, "source",
        "{'_id': 1, 'code': 1, 'v': 'a'}, {'_id': 2, 'code': 'x', 'v': 'b'}, "
        "{'_id': 3, 'code': 1.0, 'v': 'c'}, {'_id': 4, 'code': 'x', 'v': 'b'}, "
        "{'_id': 5, 'code': {'$numberDecimal': '1.00'}, 'v': 'd'}, {'_id': 6, 'code': 'x', 'v': 'old'}");
    const int chunk_sizes[] = {1, 3, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(chunk_sizes); i++) {
        db_do(fixture->db, "{'drop': 'target'}");
        create_unique_index(fixture->db, "target", "'code': 1");
        db_insert(fixture->db, "target", "{'_id': 'kept', 'code': 'x', 'v': 'old'}");
        const char *job =
            COPY_JOB(fixture, .write = "mode: upsert, key: [code]", .chunk_size = chunk_sizes[i]);
        assert_completed(run_job_again(fixture, job, 0), 5, 1);
        assert_holds(fixture->db, "target",
                     "{'_id': 1, 'code': {'$numberDecimal': '1.00'}, 'v': 'd'}, "
                     "{'_id': 'kept', 'code': 'x', 'v': 'old'}");
    }
}

static void a_compound_key_keeps_the_last_item_of_each(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 3000});
    create_unique_index(fixture->db, "target", "'of.kind': 1, 'account': -1");
    const char *job = COPY_JOB(fixture, .process = "{$project: {account: 1, of.kind: $kind, item: $_id}}",
                               .write = "mode: upsert, key: [account, of.kind]", .chunk_size = 500);
    assert_completed(run_job(fixture, job, 0), 3000, 0);
    assert_equals_pipeline(
        fixture->db, "target", "source",
        "{'$sort': {'_id': 1}}, "
        "{'$group': {'_id': ['$account', '$kind'], 'first': {'$first': '$_id'}, 'last': {'$last': "
        "'$$ROOT'}}}, "
        "{'$replaceWith': {'_id': '$first', 'account': '$last.account', 'of': {'kind': '$last.kind'}, "
        "'item': '$last._id'}}");
}

static void an_item_without_its_key_fails_until_it_is_mended(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'code': 1}, {'_id': 2}, {'_id': 3, 'code': [3]}");
    create_unique_index(fixture->db, "target", "'code': 1");
    const char *job = COPY_JOB(fixture, .write = "mode: upsert, key: [code]");
    assert_fails(start_chunkline(fixture, "run", job), "_id 2: its key field `code` is missing");
    mend_document(fixture->db, "source", 2, "'code': 2");
    assert_fails(start_chunkline(fixture, "run", job), "_id 3: its key field `code` is array");
    mend_document(fixture->db, "source", 3, "'code': 3");
    assert_completed(run_job(fixture, job, 0), 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void a_key_that_looks_like_an_operator_stays_data(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'code': {'$gt': 0}}, {'_id': 2, 'code': 5, 'v': 'new'}");
    db_insert(fixture->db, "target", "{'_id': 'five', 'code': 5}, {'_id': 'six', 'code': 6}");
    create_unique_index(fixture->db, "target", "'code': 1");
    assert_completed(run_job(fixture, COPY_JOB(fixture, .write = "mode: upsert, key: [code]"), 0), 2, 0);
    assert_holds(fixture->db, "target",
                 "{'_id': 1, 'code': {'$gt': 0}}, {'_id': 'five', 'code': 5, 'v': 'new'}, "
                 "{'_id': 'six', 'code': 6}");
}

static void a_key_without_a_unique_index_is_refused(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'code': 1}");
    const char *job = COPY_JOB(fixture, .write = "mode: upsert, key: [code]");
    assert_run_refused(fixture, job, "createIndex({\"code\": 1}, {unique: true})");
    assert_int_equal(collection_count(fixture->db, "target"), 0);
    create_unique_index(fixture->db, "target", "'code': 1, 'other': 1");
    assert_run_refused(fixture, job, "job.yaml:6:");
}

static void an_upsert_run_again_does_not_clash_with_its_own_ids(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'code': 1}");
    create_unique_index(fixture->db, "target", "'code': 1");
    const char *job = COPY_JOB(fixture, .process = "{$unset: _id}", .write = "mode: upsert, key: [code]");
    assert_completed(run_job(fixture, job, 0), 1, 0);
    mend_document(fixture->db, "source", 1, "'code': 2");
    assert_completed(run_job_again(fixture, job, 0), 1, 0);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(every_mode_keeps_odd_names_and_every_type),
        END_TO_END(insert_writes_what_the_server_would_compute),
        END_TO_END(a_key_that_the_target_holds_fails_until_it_is_removed),
        END_TO_END(an_invalid_item_fails_with_the_reason_until_it_is_mended),
        END_TO_END(generated_ids_do_not_depend_on_chunks),
        END_TO_END(upsert_adds_replaces_and_leaves_the_identical),
        END_TO_END(the_later_item_wins_within_and_across_chunks),
        END_TO_END(a_compound_key_keeps_the_last_item_of_each),
        END_TO_END(an_item_without_its_key_fails_until_it_is_mended),
        END_TO_END(a_key_that_looks_like_an_operator_stays_data),
        END_TO_END(a_key_without_a_unique_index_is_refused),
        END_TO_END(an_upsert_run_again_does_not_clash_with_its_own_ids),
    };
    return RUN_END_TO_END(tests);
}
