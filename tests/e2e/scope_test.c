// A rebuild with a scope replaces the rows within it, and no others.
#include "tests/support/tally.h"

static const char EXAMPLE[] = "docs/examples/ledger-stats.yaml";
static const char SCOPED[] = "mode: rebuild, scope: {month: 3}";
static const char OLD[] = "{'_id': 1, 'month': 2, 'code': 1}, {'_id': 2, 'month': 3, 'code': 2}";

static Process *run_example(Fixture *fixture, const char *from, const char *to) {
    g_autofree char *text = nullptr;
    assert_true(g_file_get_contents(EXAMPLE, &text, nullptr, nullptr));
    g_autoptr(GString) job = g_string_new(text);
    g_string_replace(job, "bank.", "@db.", 0);
    return exited(
        start_chunkline(fixture, "run", fixture_file(fixture, "job.yaml", "%s", job->str), from, to), 0);
}

static void regenerating_march_replaces_march_alone(Fixture *fixture) {
    static const char MARCH[] =
        "{'$gte': {'$date': '2024-02-29T15:00:00Z'}, '$lt': {'$date': '2024-03-31T15:00:00Z'}}";
    static const char DAILY[] =
        "{'$match': {'kind': {'$ne': 'void'}}}, {'$group': {'_id': {'day': {'$dateTrunc': {'date': '$at', "
        "'unit': 'day', 'timezone': 'Asia/Seoul'}}, 'account': '$account'}, 'entries': {'$sum': 1}, "
        "'total': {'$sum': '$amount'}}}";
    mongoc_database_t *db = fixture->db;
    ledger_generate(db, "ledger", (LedgerShape){.entries = 3000, .accounts = 5, .days = 100});
    run_example(fixture, "from=2024-01-01", "to=2024-05-01");
    assert_equals_pipeline(db, "ledger_daily", "ledger", DAILY);

    bson_destroy(
        db_first(db, "ledger_daily", "{'$match': {'_id.day': {'$not': %s}}}, {'$out': 'expected'}", MARCH));
    db_do(db, "{'delete': 'ledger', 'deletes': [{'q': {'account': 'ACC-000001'}, 'limit': 0}]}");
    db_do(db, "{'update': 'ledger', 'updates': [{'q': {}, 'u': {'$inc': {'amount': 1}}, 'multi': true}]}");
    bson_destroy(db_first(db, "ledger", "{'$match': {'at': %s}}, %s, {'$merge': 'expected'}", MARCH, DAILY));
    Process *reader = run_example(fixture, "from=2024-03-01", "to=2024-04-01");
    assert_same_documents(db, "ledger_daily", db, "expected");
    assert_int_equal(event_integer(reader, "step.finished", "written"),
                     db_count(db, "expected", "{'_id.day': %s}", MARCH));
    assert_tidy(fixture);
}

static const char *assert_refused(Fixture *fixture, const char *items, const char *complaint) {
    db_insert(fixture->db, "target", "%s", OLD);
    db_insert(fixture->db, "source", "%s", items);
    const char *job = COPY_JOB(fixture, .write = SCOPED);
    assert_fails(start_chunkline(fixture, "run", job), complaint);
    assert_holds(fixture->db, "target", OLD);
    return job;
}

// A validator that only warns refuses nothing, and does not loosen the scope.
static void a_result_outside_the_scope_is_a_write_error(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'target', 'validator': {'code': {'$gt': 0}}, 'validationAction': 'warn'}");
    const char *job = assert_refused(fixture, "{'_id': 3, 'month': 3}, {'_id': 4, 'month': 4}",
                                     "the item with _id 4: a result lies outside `write.scope`");
    mend_document(fixture->db, "source", 4, "'month': 3");
    assert_completed(run_job(fixture, job, 0), 2, 0);
    assert_holds(fixture->db, "target",
                 "{'_id': 1, 'month': 2, 'code': 1}, {'_id': 3, 'month': 3}, {'_id': 4, 'month': 3}");
}

static void the_validator_holds_within_the_scope(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'target', 'validator': {'$jsonSchema': {'required': ['code']}}}");
    assert_refused(
        fixture, "{'_id': 3, 'month': 3}",
        "the item with _id 3: a result lies outside `write.scope`, or fails the target's validator");
}

static void an_id_that_is_taken_outside_the_scope_publishes_nothing(Fixture *fixture) {
    assert_refused(fixture, "{'_id': 0, 'month': 3}, {'_id': 1, 'month': 3}",
                   "the result with _id 1: E11000");
    const char *job = COPY_JOB(fixture, .read = "filter: {_id: 0}", .write = SCOPED);
    assert_completed(run_job_again(fixture, job, 0), 1, 0);
    assert_holds(fixture->db, "target", "{'_id': 0, 'month': 3}, {'_id': 1, 'month': 2, 'code': 1}");
    assert_tidy(fixture);
}

static void a_unique_key_may_move_within_the_scope_but_not_into_it(Fixture *fixture) {
    create_unique_index(fixture->db, "target", "'code': 1");
    const char *job =
        assert_refused(fixture, "{'_id': 3, 'month': 3, 'code': 2}, {'_id': 4, 'month': 3, 'code': 1}",
                       "cannot publish the results");
    mend_document(fixture->db, "target", 1, "'code': 9");
    assert_completed(run_job(fixture, job, 0), 2, 0);
    assert_holds(fixture->db, "target",
                 "{'_id': 1, 'month': 2, 'code': 9}, {'_id': 3, 'month': 3, 'code': 2}, "
                 "{'_id': 4, 'month': 3, 'code': 1}");
}

static void a_failed_publishing_resumes_into_a_target_that_was_dropped(Fixture *fixture) {
    const char *job = assert_refused(fixture, "{'_id': 1, 'month': 3}", "E11000");
    db_do(fixture->db, "{'drop': 'target'}");
    assert_completed(run_job(fixture, job, 0), 1, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void the_scope_follows_the_collation_of_the_target(Fixture *fixture) {
    db_do(fixture->db, "{'create': 'target', 'collation': {'locale': 'en', 'strength': 2}}");
    db_insert(fixture->db, "target", "{'_id': 'a', 'month': 'MARCH'}, {'_id': 'b', 'month': 'May'}");
    db_insert(fixture->db, "source", "{'_id': 'A', 'month': 'March'}");
    assert_completed(run_job(fixture, COPY_JOB(fixture, .write = "mode: rebuild, scope: {month: march}"), 0),
                     1, 0);
    assert_equals_pipeline(fixture->db, "target", "source",
                           "{'$unionWith': {'pipeline': [{'$documents': [{'_id': 'b', 'month': 'May'}]}]}}");
}

static void no_results_empty_the_scope_only_if_that_is_allowed(Fixture *fixture) {
    db_insert(fixture->db, "target", "%s", OLD);
    db_do(fixture->db, "{'create': 'source'}");
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, .write = SCOPED)), "allow_empty");
    assert_holds(fixture->db, "target", OLD);
    const char *job = COPY_JOB(fixture, .write = fixture_text(fixture, "%s, allow_empty: true", SCOPED));
    assert_completed(run_job(fixture, job, 0), 0, 0);
    assert_completed(run_job_again(fixture, job, 0), 0, 0);
    assert_holds(fixture->db, "target", "{'_id': 1, 'month': 2, 'code': 1}");
    assert_tidy(fixture);
}

static void nothing_shows_until_the_one_transaction_commits(Fixture *fixture) {
    db_insert(fixture->db, "target", "%s", OLD);
    db_insert(fixture->db, "source", "{'_id': 3, 'month': 3}, {'_id': 4, 'month': 3}");
    start_own_broker(fixture);
    Process *worker =
        start_faulty_worker(fixture, WORDS("FAULT=freeze-after-write", "FAULTY_WRITE=1",
                                           fixture_text(fixture, "FAULTY_DUTY=%d", DUTY_PUBLISH)));
    Process *reader = start_reader(fixture, COPY_JOB(fixture, .write = SCOPED, .chunk_size = 1));
    await_frozen(worker);
    assert_holds(fixture->db, "target", OLD);
    process_signal(worker, SIGCONT);
    assert_completed(reader, 2, 0);
    assert_int_equal(phase_partitions(fixture, "publish"), 1);
    assert_int_equal(db_count(fixture->db, "target", "{'month': 3, 'code': null}"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(regenerating_march_replaces_march_alone),
        END_TO_END(a_result_outside_the_scope_is_a_write_error),
        END_TO_END(the_validator_holds_within_the_scope),
        END_TO_END(an_id_that_is_taken_outside_the_scope_publishes_nothing),
        END_TO_END(a_unique_key_may_move_within_the_scope_but_not_into_it),
        END_TO_END(a_failed_publishing_resumes_into_a_target_that_was_dropped),
        END_TO_END(the_scope_follows_the_collation_of_the_target),
        END_TO_END(no_results_empty_the_scope_only_if_that_is_allowed),
        END_TO_END(nothing_shows_until_the_one_transaction_commits),
    };
    return RUN_END_TO_END(tests);
}
