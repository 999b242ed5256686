// `chunkline verify`: each kind of difference, under each write mode.
#include "tests/support/verifying.h"

#define IN_PROCESS "field: _id, by: key, count: 1, handler: local"
#define LOCAL_JOB(fixture, ...) COPY_JOB(fixture, .partition = IN_PROCESS, __VA_ARGS__)

static void fill(Fixture *fixture, int items) {
    g_autoptr(GString) text = g_string_new("");
    for (int id = 1; id <= items; id++) {
        g_string_append_printf(text, "%s{'_id': %d, 'n': %d, 'in': {'a': 1, 'list': [1, 2]}}",
                               id > 1 ? ", " : "", id, id % 3);
    }
    db_insert(fixture->db, "source", "%s", text->str);
}

static const char *run(Fixture *fixture, const char *job) {
    run_job(fixture, job, 0);
    return job;
}

static bson_t *state_of(mongoc_database_t *db) {
    g_autoptr(bson_t) reply = db_ask(db, "{'dbHash': 1}");
    return value_to_bson(value_field(value_of_bson(reply), "collections"));
}

static void each_kind_of_difference_is_named_and_nothing_is_written(Fixture *fixture) {
    fill(fixture, 9);
    const char *job = run(fixture, COPY_JOB(fixture, .write = "mode: rebuild"));
    assert_verified(fixture, job, 9);
    remove_documents(fixture, "target", "'_id': {'$in': [1, 8]}");
    change_document(fixture, "target", "'_id': 2", "'$set': {'n': 7, 'in.list.1': 'x'}");
    change_document(fixture, "target", "'_id': 3", "'$set': {'n': {'$numberLong': '0'}}");
    change_document(fixture, "target", "'_id': 4", "'$unset': {'in.a': 1}, '$set': {'more': null}");
    change_document(fixture, "target", "'_id': 5", "'n': 2, 'in': {'list': [1, 2], 'a': 1}");
    db_insert(fixture->db, "target", "{'_id': 'new'}, {'_id': 8.0, 'n': 2, 'in': {'a': 1, 'list': [1, 2]}}");
    g_autoptr(bson_t) data = state_of(fixture->db);
    g_autoptr(bson_t) records = state_of(fixture->repository);

    Process *process = verify(fixture, job, 1);
    assert_findings(
        process,
        "{'kind': 'missing', 'key': {'_id': 1}}, "
        "{'kind': 'different', 'key': {'_id': 2}, 'fields': [{'field': 'n', 'expected': 2, 'found': 7}, "
        "{'field': 'in.list.1', 'expected': 2, 'found': 'x'}]}, "
        "{'kind': 'different', 'key': {'_id': 3}, 'fields': "
        "[{'field': 'n', 'expected': 0, 'found': {'$numberLong': '0'}}]}, "
        "{'kind': 'different', 'key': {'_id': 4}, 'fields': "
        "[{'field': 'in.a', 'expected': 1}, {'field': 'more', 'found': null}]}, "
        "{'kind': 'different', 'key': {'_id': 5}, 'fields': "
        "[{'field': 'in', 'expected_order': ['a', 'list'], 'found_order': ['list', 'a']}]}, "
        "{'kind': 'different', 'key': {'_id': 8.0}, 'fields': [{'field': '_id', 'expected': 8, 'found': "
        "8.0}]}, "
        "{'kind': 'extra', 'key': {'_id': 'new'}}");
    assert_event(process, "verify.different", "{'results': 9, 'missing': 1, 'extra': 1, 'different': 5}");
    g_autoptr(bson_t) data_after = state_of(fixture->db);
    g_autoptr(bson_t) records_after = state_of(fixture->repository);
    assert_true(bson_equal(data, data_after) && bson_equal(records, records_after));
}

static void swapped_contents_and_text_that_json_cannot_spell_are_found(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'a': 'x'}, {'_id': 2, 'a': 'y'}");
    const char *job = run(fixture, LOCAL_JOB(fixture, .write = "mode: upsert"));
    change_document(fixture, "target", "'_id': 1", "'a': 'y'");
    change_document(fixture, "target", "'_id': 2", "'a': 'x'");
    assert_event(verify(fixture, job, 1), "verify.different", "{'different': 2}");

    remove_documents(fixture, "target", "'_id': 2");
    g_autoptr(bson_t) garbled = BCON_NEW("_id", BCON_INT32(2), "a", BCON_UTF8("caf\xE9"));
    db_insert_bson(fixture->db, "target", garbled);
    assert_contains(process_output(verify(fixture, job, 1)), "\"key\":{\"_id\":2},\"base64\":");
}

static void a_scope_leaves_the_rest_of_the_target_out(Fixture *fixture) {
    fill(fixture, 6);
    db_insert(fixture->db, "target", "{'_id': 100, 'n': 2}");
    const char *job =
        run(fixture, LOCAL_JOB(fixture, .read = "filter: {n: 1}", .write = "mode: rebuild, scope: {n: 1}"));
    assert_verified(fixture, job, 2);
    db_insert(fixture->db, "target", "{'_id': 101, 'n': 1}, {'_id': 102, 'n': 0}");
    change_document(fixture, "target", "'_id': 4", "'$set': {'n': 2}");
    assert_findings(verify(fixture, job, 1),
                    "{'kind': 'missing', 'key': {'_id': 4}}, {'kind': 'extra', 'key': {'_id': 101}}");
}

static void an_insert_has_extras_only_in_a_target_of_its_own(Fixture *fixture) {
    fill(fixture, 4);
    const char *job = run(fixture, LOCAL_JOB(fixture, .process = "{$unwind: $in.list}, {$unset: _id}"));
    assert_event(assert_verified(fixture, job, 8), "verify.equal", "{'whole_target': true}");
    db_insert(fixture->db, "target", "{'_id': 100}");
    assert_findings(verify(fixture, job, 1), "{'kind': 'extra', 'key': {'_id': 100}}");

    const char *second = run(fixture, fixture_file(fixture, "second.yaml",
                                                   "{job: second, steps: [{name: copy, read: {collection: "
                                                   "@db.source}, write: {collection: @db.target}}]}"));
    assert_event(assert_verified(fixture, job, 8), "verify.equal", "{'whole_target': false}");
    assert_verified(fixture, second, 4);
    remove_documents(fixture, "target", "'_id': 2");
    change_document(fixture, "target", "'_id': 3", "'$set': {'n': 0.0}");
    assert_findings(verify(fixture, second, 1),
                    "{'kind': 'missing', 'key': {'_id': 2}}, {'kind': 'different', 'key': {'_id': 3}, "
                    "'fields': [{'field': 'n', 'expected': 0, 'found': 0.0}]}");
}

static void an_upsert_expects_the_later_item_under_the_stored_id(Fixture *fixture) {
    fill(fixture, 8);
    create_unique_index(fixture->db, "target", "'n': 1, 'a': 1");
    db_insert(fixture->db, "target", "{'_id': 'old', 'n': 1, 'a': 1}, {'_id': 'other', 'n': 9, 'a': 1}");
    const char *job = run(fixture, COPY_JOB(fixture, .process = "{$project: {n: 1, a: $in.a, from: $_id}}",
                                            .write = "mode: upsert, key: [n, a]", .chunk_size = 3));
    assert_verified(fixture, job, 8);
    change_document(fixture, "target", "'n': 1", "'$set': {'from': 4}");
    assert_findings(verify(fixture, job, 1), "{'kind': 'different', 'key': {'n': 1, 'a': 1}, "
                                             "'fields': [{'field': 'from', 'expected': 7, 'found': 4}]}");
}

static void a_delete_lists_what_is_still_there(Fixture *fixture) {
    fill(fixture, 3);
    db_insert(fixture->db, "target", "{'_id': 1}, {'_id': 2}, {'_id': 50}");
    const char *job = run(fixture, LOCAL_JOB(fixture, .write = "mode: delete"));
    assert_verified(fixture, job, 3);
    db_insert(fixture->db, "target", "{'_id': 2, 'back': true}");
    assert_findings(verify(fixture, job, 1), "{'kind': 'extra', 'key': {'_id': 2}}");
}

static void rejects_are_left_out_until_their_items_change(Fixture *fixture) {
    fill(fixture, 6);
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': {'$ne': 4}}}");
    db_insert(fixture->db, "target", "{'_id': 2, 'mine': true}");
    const char *job =
        run(fixture, LOCAL_JOB(fixture, .process = "{$set: {share: {$divide: [1, $n]}}}", .skip_limit = 9));
    assert_event(assert_verified(fixture, job, 2), "verify.equal", "{'skipped': 4}");
    mend_document(fixture->db, "source", 3, "'n': 1");
    assert_findings(verify(fixture, job, 1), "{'kind': 'missing', 'key': {'_id': 3}}");

    remove_documents(fixture, "source", "'_id': 3");
    db_insert(fixture->db, "source", "{'_id': 7, 'n': 0}");
    Process *process = verify(fixture, job, 1);
    assert_event(process, "verify.different", "{'failed': 1, 'missing': 0}");
    assert_contains(process_output(process), "\"kind\":\"failed\",\"key\":{\"_id\":7},\"error\":");
}

static void a_job_that_never_ran_is_compared_all_the_same(Fixture *fixture) {
    fill(fixture, 2);
    Process *process = verify(fixture, COPY_JOB(fixture, .process = "{$project: {_id: {$literal: 1}}}"), 1);
    assert_findings(process,
                    "{'kind': 'failed', 'key': {'_id': 1}, 'error': 'an earlier result has the same key'}, "
                    "{'kind': 'missing', 'key': {'_id': 1}}");
    assert_int_equal(event_count(process, "verify.unfinished"), 1);
    assert_int_equal(collection_count(fixture->repository, "."), 0);
    assert_int_equal(collection_count(fixture->db, "."), 1);
}

static void what_cannot_be_judged_is_no_success(Fixture *fixture) {
    assert_unjudged(fixture, COPY_JOB(fixture), "does not exist");
    fill(fixture, 2);
    assert_unjudged(fixture, COPY_JOB(fixture, .target = "@db.source", .write = "mode: update"), "in place");
    assert_unjudged(fixture, COPY_JOB(fixture, .target = "@db.source", .write = "mode: delete"), "in place");
    assert_unjudged(fixture, COPY_JOB(fixture, .process = "{$set: {at: $$NOW}}"), "clock");
    assert_usage_error(start_chunkline(fixture, "verify", COPY_JOB(fixture), "colour=red"), "colour");
    verify(fixture,
           fixture_file(fixture, "task.yaml", "{job: t, steps: [{name: t, task: {exec: ['true']}}]}"), 2);
    fixture_set(fixture, "TMPDIR=%s/absent", fixture->folder);
    assert_unjudged(fixture, COPY_JOB(fixture), "TMPDIR");
}

static void a_later_step_that_changes_the_data_is_named(Fixture *fixture) {
    const char *const later[] = {
        "read: {collection: @db.target}, write: {collection: @db.source, mode: delete}",
        "task: {database: @db, command: {delete: target, deletes: [{q: {_id: 1}, limit: 1}]}}",
    };
    // With this in the target, an empty source gives no finding at all.
    db_insert(fixture->db, "target", "{'_id': 100}");
    for (size_t index = 0; index < G_N_ELEMENTS(later); index++) {
        fill(fixture, 2);
        const char *job =
            fixture_file(fixture, "job.yaml",
                         "{job: moving-%zu, steps: [{name: copy, read: {collection: @db.source}, "
                         "write: {collection: @db.target, mode: upsert}}, {name: purge, %s}]}",
                         index, later[index]);
        assert_unjudged(fixture, run(fixture, job), "the step `purge` changes");
        assert_event(verify(fixture, job, index == 0 ? 0 : 2, "--step=purge"), "verify.finished",
                     "{'unjudged_steps': 0}");
        assert_usage_error(start_chunkline(fixture, "verify", job, "--step=cpoy"), "`copy`");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(each_kind_of_difference_is_named_and_nothing_is_written),
        END_TO_END(swapped_contents_and_text_that_json_cannot_spell_are_found),
        END_TO_END(a_scope_leaves_the_rest_of_the_target_out),
        END_TO_END(an_insert_has_extras_only_in_a_target_of_its_own),
        END_TO_END(an_upsert_expects_the_later_item_under_the_stored_id),
        END_TO_END(a_delete_lists_what_is_still_there),
        END_TO_END(rejects_are_left_out_until_their_items_change),
        END_TO_END(a_job_that_never_ran_is_compared_all_the_same),
        END_TO_END(what_cannot_be_judged_is_no_success),
        END_TO_END(a_later_step_that_changes_the_data_is_named),
    };
    return RUN_END_TO_END(tests);
}
