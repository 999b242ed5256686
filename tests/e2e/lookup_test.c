#include "tests/support/copying.h"

#define LOOKUP_IN(from, local, foreign)                                                                      \
    "{'$lookup': {'from': '" from "', 'localField': '" local "', 'foreignField': '" foreign                  \
    "', 'as': 'found'}}"
#define LOOKUP LOOKUP_IN("accounts", "account", "_id")

// Documents with the `_id`s from 0 on, and these fields.
static void generate(Fixture *fixture, const char *collection, int count, const char *fields) {
    db_do(fixture->db,
          "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$documents': [{'_id': {'$range': [0, %d]}}]}, "
          "{'$unwind': '$_id'}, {'$set': {%s}}, {'$out': '%s'}]}",
          count, fields, collection);
}

static const char *padding(Fixture *fixture, int bytes) {
    return fixture_text(fixture, "'kind': 1, 'padding': '%*s'", bytes, "");
}

static void start_one_worker(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    start_broker(fixture);
    start_worker(fixture, "CHUNKLINE_THREADS=1");
}

// Runs the job in one thread, and returns how many queries it made of `accounts`.
static int64_t queries_of(Fixture *fixture, const char *job) {
    start_one_worker(fixture);
    db_do(fixture->db, "{'create': 'system.profile', 'capped': true, 'size': 16000000}");
    db_do(fixture->db, "{'profile': 2}");
    run_job(fixture, job, 0);
    db_do(fixture->db, "{'profile': 0}");
    return db_count(fixture->db, "system.profile", "{'ns': '%s.accounts', 'op': 'query'}", fixture->db_name);
}

static void a_chunk_makes_one_query_and_none_for_cached_keys(Fixture *fixture) {
    generate(fixture, "source", 1000, "'account': {'$mod': ['$_id', 600]}");
    generate(fixture, "accounts", 500, "'name': {'$toString': '$_id'}");
    assert_int_equal(queries_of(fixture, COPY_JOB(fixture, .process = LOOKUP, .chunk_size = 200)), 3);
    assert_int_equal(assert_equals_pipeline(fixture->db, "target", "source", LOOKUP), 1000);
}

static void a_small_cache_stays_right_with_few_queries(Fixture *fixture) {
    generate(fixture, "source", 500, "'account': {'$mod': ['$_id', 250]}");
    generate(fixture, "accounts", 250, padding(fixture, 60'000));
    fixture_set(fixture, "CHUNKLINE_MEMORY_MB=32");
    const char *stages = LOOKUP ", {'$unset': 'found.padding'}";
    assert_in_range(queries_of(fixture, COPY_JOB(fixture, .process = stages, .chunk_size = 250)), 3, 8);
    assert_int_equal(assert_equals_pipeline(fixture->db, "target", "source", stages), 500);
}

static void groups_are_looked_up_together(Fixture *fixture) {
    generate(fixture, "source", 300, "'account': {'$mod': ['$_id', 30]}");
    generate(fixture, "accounts", 20, "'kind': {'$mod': ['$_id', 3]}");

    const char *stages =
        LOOKUP ", {'$group': {'_id': '$found.kind', 'n': {'$sum': 1}, 'k': {'$max': '$account'}}}, "
               "{'$set': {'_id': '$k'}}, " LOOKUP_IN("accounts", "k", "_id");
    assert_int_equal(queries_of(fixture, COPY_JOB(fixture, .process = stages)), 2);
    assert_int_equal(assert_equals_pipeline(fixture->db, "target", "source", stages), 4);
}

static void a_worker_forgets_its_matches_between_runs_and_retries_a_query(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'account': 1}, {'_id': 2, 'account': 2}");
    db_insert(fixture->db, "accounts", "{'_id': 1, 'name': 'old'}");
    start_one_worker(fixture);
    const char *job = COPY_JOB(fixture, .process = LOOKUP, .write = "mode: upsert");
    run_job(fixture, job, 0);
    mend_document(fixture->db, "accounts", 1, "'name': 'new'");
    db_insert(fixture->db, "accounts", "{'_id': 2}");
    fail_point_set(fixture, "{'times': 3}",
                   "'namespace': '%s.accounts', 'failCommands': ['find'], 'errorCode': 91", fixture->db_name);
    assert_completed(run_job_again(fixture, job, 0), 2, 0);
    fail_point_await(fixture, 3);
    assert_equals_pipeline(fixture->db, "target", "source", LOOKUP);
}

static void too_many_matches_fail_their_item_alone(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'kind': 2}, {'_id': 2, 'kind': 1}");
    generate(fixture, "accounts", 18, padding(fixture, 1'000'000));
    const char *job = COPY_JOB(fixture, .process = LOOKUP_IN("accounts", "kind", "kind"));
    Process *reader = assert_fails(start_chunkline(fixture, "run", job),
                                   "the matches in `accounts` come to more than 16 MiB");
    assert_contains(event_text(reader, "job.finished", "error"), "_id 2");
    assert_int_equal(event_count(reader, "lookup.unindexed"), 1);
}

static void an_earlier_step_may_write_the_collection(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'account': 2}, {'_id': 2}");
    const char *job =
        fixture_file(fixture, "job.yaml",
                     "job: two\n"
                     "steps:\n"
                     "  - {name: a, read: {collection: @db.source}, write: {collection: @db.accounts}}\n"
                     "  - {name: b, read: {collection: @db.source}, process: [" LOOKUP
                     "], write: {collection: @db.target}}\n");
    assert_int_equal(event_count(run_job(fixture, job, 0), "lookup.unindexed"), 0);
    assert_equals_pipeline(fixture->db, "target", "source", LOOKUP);
}

static void what_cannot_be_looked_up_is_refused(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    db_insert(fixture->db, "plain", "{'_id': 1}");
    db_do(fixture->db, "{'create': 'french', 'collation': {'locale': 'fr'}}");
    db_do(fixture->db, "{'create': 'view', 'viewOn': 'plain', 'pipeline': []}");
    static const struct {
        Copy copy;
        const char *part;
    } CASES[] = {
        {{.process = LOOKUP}, "accounts, which does not exist"},
        {{.process = LOOKUP_IN("french", "a", "a")}, "french, which has a collation"},
        {{.process = LOOKUP_IN("view", "a", "a")}, "view, which is a view"},
        {{.process = LOOKUP_IN("plain", "a", "_id"), .target = "@db.plain"}, "would depend on timing"},
        {{.process = LOOKUP_IN("plain", "a", "_id"), .source = "@db.french"},
         "`$lookup` here compares without"},
        {{.process = "{$match: {a: b}}", .source = "@db.french"}, "`$match` here compares without"},
        {{.process = "{$lookup: {from: plain, pipeline: [], as: a}}"},
         "`pipeline` is not supported; join by"},
        {{.process = "{$lookup: {from: plain, let: {}, as: a}}"}, "`let` is not supported; join by"},
        {{.process = "{$lookup: {from: plain, localField: a, as: a}}"}, "`foreignField` is missing"},
        {{.process = LOOKUP_IN("", "a", "a")}, "`from` must be the name of a collection"},
        {{.process = LOOKUP_IN("plain", "$a", "a")}, "`localField`: the field name `$a` may not start"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CASES); index++) {
        assert_run_refused(fixture, copy_job(fixture, CASES[index].copy), CASES[index].part);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_chunk_makes_one_query_and_none_for_cached_keys),
        END_TO_END(a_small_cache_stays_right_with_few_queries),
        END_TO_END(groups_are_looked_up_together),
        END_TO_END(a_worker_forgets_its_matches_between_runs_and_retries_a_query),
        END_TO_END(too_many_matches_fail_their_item_alone),
        END_TO_END(an_earlier_step_may_write_the_collection),
        END_TO_END(what_cannot_be_looked_up_is_refused),
    };
    return RUN_END_TO_END(tests);
}
