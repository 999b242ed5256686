// `$group` gives the server's own result, however the source is cut up.
#include "tests/support/partitioned.h"
#include "tests/support/tally.h"

static const char IN_ORDER[] =
    "'first': {'$first': '$_id'}, 'last': {'$last': '$_id'}, 'all': {'$push': '$_id'}";

static int64_t assert_runs(Fixture *fixture, Tally tally) {
    return assert_tallied(fixture, tally,
                          start_chunkline(fixture, "run", tally_job(fixture, tally), "--again"));
}

// Over five days, in another order than `_id` and with ties. Some have no date.
static void fill_source(Fixture *fixture) {
    documents_generate(
        fixture->db, "source", 600,
        "'at': {'$toDate': {'$multiply': [{'$mod': [{'$multiply': ['$_id', 37]}, 120]}, 3600000.0]}}, "
        "'account': {'$mod': ['$_id', 7]}, 'amount': {'$divide': [{'$toDecimal': '$_id'}, 100]}");
    db_insert(fixture->db, "source",
              "{'_id': 600, 'account': 1}, {'_id': 601, 'account': 1, 'at': 'soon'}, "
              "{'_id': 602, 'account': 1, 'at': null}, "
              "{'_id': 603, 'account': 1, 'at': {'$timestamp': {'t': 1, 'i': 1}}}");
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}");
}

static void groups_span_partitions_and_chunks_in_source_order(Fixture *fixture) {
    fill_source(fixture);
    const char *process =
        fixture_text(fixture,
                     "{'$set': {'money': '$amount'}}, "
                     "{'$group': {'_id': '$account', 'total': {'$sum': '$money'}, 'n': {'$count': {}}, %s}}, "
                     "{'$unset': 'n'}, {'$set': {'account': '$_id'}}",
                     IN_ORDER);
    const Tally tallies[] = {{},
                             {.chunk_size = 50},
                             {.partition = "by: day"},
                             {.partition = "by: [month, day], handler: local", .chunk_size = 50},
                             {.partition = "by: day, handler: chunks", .chunk_size = 50},
                             {.partition = "by: key, count: 4", .chunk_size = 50}};
    for (size_t index = 0; index < G_N_ELEMENTS(tallies); index++) {
        Tally tally = tallies[index];
        tally.process = process;
        assert_int_equal(assert_runs(fixture, tally), 7);
    }
}

static void only_the_needed_fields_of_large_documents_are_read(Fixture *fixture) {
    constexpr int COUNT = 200;
    constexpr int PADDING = 8192;
    documents_generate(fixture->db, "source", COUNT,
                       "'at': {'$toDate': {'$multiply': [{'$mod': ['$_id', 50]}, 3600000.0]}}, "
                       "'party': {'code': {'$mod': ['$_id', 7]}}, 'padding': %s",
                       letters(fixture, PADDING));
    source_index(fixture, "'at': 1", "");
    const char *process = fixture_text(fixture, "{'$group': {'_id': '$party.code', %s}}", IN_ORDER);
    profile_start(fixture);
    assert_int_equal(assert_runs(fixture, (Tally){.partition = "by: day", .process = process}), 7);
    assert_in_range(profile_sum(fixture, "chunkline-worker", "source", "responseLength"), COUNT,
                    COUNT * PADDING / 20);
}

static void keys_of_every_type_merge_across_runs(Fixture *fixture) {
    static const char KEYS[] =
        "[1, 1.0, {'$numberLong': '1'}, {'$numberDecimal': '1.00'}, {'$numberDouble': 'NaN'}, -0.0, 0, null, "
        "'', 'a', '$a', [], [[]], [1, 2], [1.0, 2], [2, 1], [null], {}, {'a': 1}, "
        "{'a': 1.0}, {'a': [1]}, {'b': 0, 'a': 1}, true, {'$date': '2024-01-01T00:00:00Z'}, "
        "{'$timestamp': {'t': 1, 'i': 1}}, {'$regularExpression': {'pattern': 'a', 'options': ''}}, "
        "{'$binary': {'base64': 'AQ==', 'subType': '00'}}, {'$oid': '000000000000000000000001'}]";
    // One past the last is a missing key.
    documents_generate(
        fixture->db, "source", 87,
        "'key': {'$arrayElemAt': [{'$literal': %s}, {'$mod': [{'$multiply': ['$_id', 7]}, 29]}]}", KEYS);
    const char *process = fixture_text(
        fixture, "{'$group': {'_id': '$key', %s}}, {'$set': {'key': '$_id', '_id': '$first'}}", IN_ORDER);
    for (int chunk_size = 1; chunk_size <= 16; chunk_size *= 16) {
        assert_int_equal(assert_runs(fixture, (Tally){.process = process, .chunk_size = chunk_size}), 22);
    }
}

static void large_groups_merge_until_they_outgrow_a_document(Fixture *fixture) {
    documents_generate(fixture->db, "source", 80, "'key': {'$mod': ['$_id', 2]}, 'text': ['$_id', %s]",
                       letters(fixture, 256 << 10));
    assert_int_equal(
        assert_runs(fixture, (Tally){.process = "{'$group': {'_id': '$key', 'all': {'$push': '$text'}}}"}),
        2);

    const char *job =
        tally_job(fixture, (Tally){.process = "{'$group': {'_id': 'one', 'all': {'$push': '$text'}}}"});
    Process *failed =
        assert_fails(start_chunkline(fixture, "run", job, "--again"), "while merging the groups");
    assert_contains(event_text(failed, "job.finished", "error"), "\"one\"");
    assert_int_equal(collection_count(fixture->repository, "^partials"), 1);
    assert_runs(fixture, (Tally){.process = "{'$group': {'_id': '$key'}}"});
}

static void more_groups_than_memory_holds_merge_in_ranges(Fixture *fixture) {
    documents_generate(
        fixture->db, "source", 24'000,
        "'key': {'$concat': [{'$toString': {'$mod': [{'$multiply': ['$_id', 7919]}, 20000]}}, %s]}",
        letters(fixture, 512));
    Tally tally = {.process = fixture_text(fixture, "{'$group': {'_id': '$key', %s}}", IN_ORDER)};
    assert_int_equal(assert_runs(fixture, tally), 20'000);
    assert_true(phase_partitions(fixture, "merge_0") > 10);
    // The fold's one unit gave several runs.
    assert_int_equal(
        db_count(fixture->repository, "partitions", "{'counts.read': 24000, 'counts.commits': {'$gt': 1}}"),
        1);
}

static void groups_are_inserted_and_upserted(Fixture *fixture) {
    fill_source(fixture);
    Tally tally = {.process = "{'$group': {'_id': '$account', 'total': {'$sum': '$amount'}}}",
                   .partition = "by: day",
                   .write = "mode: insert"};
    assert_runs(fixture, tally);
    assert_fails(start_chunkline(fixture, "run", tally_job(fixture, tally), "--again"), "E11000");

    mend_document(fixture->db, "source", 3, "'amount': 1000");
    tally.write = "mode: upsert";
    Process *reader = start_chunkline(fixture, "run", tally_job(fixture, tally), "--again");
    assert_tallied(fixture, tally, reader);
    assert_event(reader, "step.finished", "{'written': 1, 'unchanged': 6}");
}

static void an_empty_source_has_no_groups(Fixture *fixture) {
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}");
    Tally tally = {.process = "{'$group': {'_id': null, 'n': {'$sum': 1}}}", .write = "mode: insert"};
    assert_int_equal(assert_runs(fixture, tally), 0);

    tally = (Tally){.process = tally.process, .partition = "by: day"};
    const char *job = tally_job(fixture, tally);
    assert_fails(start_chunkline(fixture, "run", job, "--again"), "the rebuild has no results");
    fill_source(fixture);
    assert_int_equal(assert_tallied(fixture, tally, start_chunkline(fixture, "run", job)), 1);
}

static void partial_groups_lie_in_the_cluster_of_the_target(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){})->uri;
    mongoc_database_t *far = fixture_connect(fixture, uri);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR=%s", uri);
    fill_source(fixture);
    Tally tally = {.process = "{'$group': {'_id': '$account', 'total': {'$sum': '$amount'}}}",
                   .partition = "by: day",
                   .write = "connection: far, mode: rebuild, scope: {_id: {$gte: 0}}"};
    assert_event(run_job(fixture, tally_job(fixture, tally), 0), "step.finished",
                 "{'read': 604, 'written': 7}");
    bson_destroy(db_first(fixture->db, "source", "%s, {'$out': 'expected'}", tally.process));
    assert_same_documents(far, "target", fixture->db, "expected");
    assert_int_equal(collection_count(far, ""), 1);
    assert_int_equal(collection_count(fixture->db, "target"), 0);
    assert_tidy(fixture);
}

static void a_standalone_server_is_refused_for_groups_and_for_a_scope(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){.standalone = true})->uri;
    mongoc_database_t *alone = fixture_connect(fixture, uri);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_ALONE=%s", uri);
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_run_refused(
        fixture,
        COPY_JOB(fixture, .process = "{$group: {_id: 0}}", .write = "connection: alone, mode: rebuild"),
        "start it as a replica set");
    assert_run_refused(fixture,
                       COPY_JOB(fixture, .write = "connection: alone, mode: rebuild, scope: {_id: 1}"),
                       "start it as a replica set");
    assert_int_equal(collection_count(alone, ""), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(groups_span_partitions_and_chunks_in_source_order),
        END_TO_END(only_the_needed_fields_of_large_documents_are_read),
        END_TO_END(keys_of_every_type_merge_across_runs),
        END_TO_END(large_groups_merge_until_they_outgrow_a_document),
        END_TO_END(more_groups_than_memory_holds_merge_in_ranges),
        END_TO_END(groups_are_inserted_and_upserted),
        END_TO_END(an_empty_source_has_no_groups),
        END_TO_END(partial_groups_lie_in_the_cluster_of_the_target),
        END_TO_END(a_standalone_server_is_refused_for_groups_and_for_a_scope),
    };
    return RUN_END_TO_END(tests);
}
