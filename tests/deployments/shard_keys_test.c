// Where the shard key is not `_id`, two shards may hold "twins" with one `_id`, and a write may change a
// document's shard. Here `k` is the key, and 0 and 1 lie on different shards.
#include "tests/support/shards.h"

static const char TWINS[] = "as those on different shards can";

static void make_sharded(Fixture *fixture, const char *collection, const char *documents) {
    shard_by_range(fixture, collection, "k", "1");
    db_insert(fixture->db, collection, "%s", documents);
}

static void twins_in_the_source_fail_the_step_in_any_order_of_reading(Fixture *fixture) {
    make_sharded(fixture, "source",
                 "{'_id': 1, 'k': 0}, {'_id': 2, 'k': 0}, {'_id': 2, 'k': 1}, {'_id': 3, 'k': 1}");
    const char *job = COPY_JOB(fixture, .write = "mode: rebuild", .chunk_size = 1);
    assert_fails(start_chunkline(fixture, "run", job), TWINS);
    assert_fails(start_chunkline(fixture, "run", job), TWINS);
    job = COPY_JOB(fixture, .write = "mode: rebuild", .partition = "field: k, by: key, count: 2",
                   .chunk_size = 1);
    assert_fails(start_chunkline(fixture, "run", job, "--again"), "duplicate key");
    assert_int_equal(collection_count(fixture->db, "target"), 0);
}

// The first batch of a cursor has 256 documents.
static void a_cursor_that_is_lost_between_twins_hides_neither(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'source'}");
    documents_generate(fixture->db, "source", 256, "'k': 0");
    make_sharded(fixture, "source", "{'_id': 255, 'k': 1}");
    fail_point_set(fixture, "{'times': 1}",
                   "'failCommands': ['getMore'], 'namespace': '@db.source', 'errorCode': 43");
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .write = "mode: rebuild")), TWINS);
    fail_point_await(fixture, 1);
}

static void writes_in_place_spare_a_twin_that_the_filter_leaves_out(Fixture *fixture) {
    make_sharded(fixture, "source", "{'_id': 1, 'k': 0, 'n': 1}, {'_id': 1, 'k': 1, 'n': 2}");
    const char *job = COPY_JOB(fixture, .read = "filter: {n: 2}", .process = "{$set: {n: 3}}",
                               .target = "@db.source", .write = "mode: update");
    assert_completed(run_job(fixture, job, 0), 1, 0);
    job = COPY_JOB(fixture, .read = "filter: {n: 3}", .target = "@db.source", .write = "mode: delete");
    assert_fails(start_chunkline(fixture, "run", job, "--again"), TWINS);
    assert_int_equal(db_count(fixture->db, "source", "{'$or': [{'k': 0, 'n': 1}, {'k': 1, 'n': 3}]}"), 2);
}

static void an_upsert_does_not_guess_between_twins(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'k': 0, 'n': 1}");
    make_sharded(fixture, "target", "{'_id': 1, 'k': 0}, {'_id': 1, 'k': 1}");
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .write = "mode: upsert")), TWINS);
    assert_int_equal(db_count(fixture->db, "target", "{'n': null}"), 2);
}

static void an_insert_makes_no_twin(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'to': 1, 'k': 0}, {'_id': 2, 'to': 2, 'k': 0}, {'_id': 3, 'to': 2, 'k': 1}");
    make_sharded(fixture, "target", "{'_id': 1, 'k': 1}");
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture)), "duplicate key");
    const char *job = COPY_JOB(fixture, .process = "{$project: {_id: $to, k: 1}}", .skip_limit = 2);
    assert_event(run_job_again(fixture, job, 0), "step.finished", "{'written': 1, 'write_skips': 2}");
    assert_holds(fixture->db, "target", "{'_id': 1, 'k': 1}, {'_id': 2, 'k': 0}");
}

static void updates_and_upserts_move_documents_between_shards(Fixture *fixture) {
    const char *before = "{'_id': 1, 'k': 0, 'n': 1}, {'_id': 2, 'k': 1, 'n': 1}, {'_id': 3, 'k': 0.5, 'n': "
                         "1}, {'_id': 4, 'n': 1}";
    db_insert(fixture->db, "source", "%s", before);
    make_sharded(fixture, "target", before);
    const char *flipped =
        "{'$set': {'k': {'$subtract': [1, {'$ifNull': ['$k', 0]}]}, 'n': {'$add': ['$n', 1]}}}";
    assert_completed(
        run_job(fixture,
                COPY_JOB(fixture, .source = "@db.target", .process = flipped, .write = "mode: update"), 0),
        4, 0);
    assert_equals_pipeline(fixture->db, "target", "source", flipped);
    assert_completed(run_job_again(fixture, COPY_JOB(fixture, .write = "mode: upsert"), 0), 4, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void a_document_that_moves_keeps_its_bytes(Fixture *fixture) {
    make_sharded(fixture, "target",
                 "{'_id': 1, 'z': {'$timestamp': {'t': 0, 'i': 0}}, 'k': 0, 'a': {'$numberLong': '1'}}");
    assert_completed(run_job(fixture,
                             COPY_JOB(fixture, .source = "@db.target", .process = "{$set: {k: 1}}",
                                      .write = "mode: update"),
                             0),
                     1, 0);
    assert_holds(fixture->db, "target",
                 "{'_id': 1, 'z': {'$timestamp': {'t': 0, 'i': 0}}, 'k': 1, 'a': {'$numberLong': '1'}}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(twins_in_the_source_fail_the_step_in_any_order_of_reading),
        END_TO_END(a_cursor_that_is_lost_between_twins_hides_neither),
        END_TO_END(writes_in_place_spare_a_twin_that_the_filter_leaves_out),
        END_TO_END(an_upsert_does_not_guess_between_twins),
        END_TO_END(an_insert_makes_no_twin),
        END_TO_END(updates_and_upserts_move_documents_between_shards),
        END_TO_END(a_document_that_moves_keeps_its_bytes),
    };
    return RUN_ON_SHARDS(tests);
}
