// The Greater London Authority's payments of 2008 to 2013: `data/all.csv` of rufuspollock/dataset-gla, which
// is in the public domain. The file is not part of the project.
#include "tests/support/copying.h"
#include "tests/support/network.h"

static const char PAYMENTS_FILE[] = "../shared/data/gla-spending/payments.csv";
static const char IMPORT[] =
    "tail -n +2 \"$0\" | mongoimport --uri \"$1\" -d \"$2\" -c source --type csv --columnsHaveTypes --fields "
    "'ID.int32(),VendorID.string(),Vendor.string(),AccountCode.string(),AccountDescription.string(),"
    "DocNo.string(),Amount.decimal(),Date.date(2006-01-02),Source.string()'";
static const char TOTAL[] = "1000083306.00";
constexpr int PAYMENTS = 28'145;

static void load_payments(Fixture *fixture) {
    if (!g_file_test(PAYMENTS_FILE, G_FILE_TEST_EXISTS)) {
        print_message("skipped: %s is not there\n", PAYMENTS_FILE);
        skip();
    }
    exited(fixture_start(fixture, WORDS("sh", "-c", IMPORT, PAYMENTS_FILE, db_test_uri(), fixture->db_name),
                         WORDS()),
           0);
}

static void assert_target_adds_up(Fixture *fixture) {
    g_autoptr(bson_t) total = db_first(
        fixture->db, "target",
        "{'$group': {'_id': 0, 'sum': {'$sum': '$Amount'}}}, {'$set': {'sum': {'$toString': '$sum'}}}");
    assert_string_equal(value_text(value_field(value_of_bson(total), "sum")), TOTAL);
}

static void real_payments_arrive_once_although_a_worker_is_killed(Fixture *fixture) {
    load_payments(fixture);
    use_tcp(fixture);
    Process *broker = start_broker(fixture);
    Process *doomed = start_worker(fixture, "CHUNKLINE_THREADS=1");
    start_worker(fixture, "CHUNKLINE_THREADS=1");
    event_await_count(broker, "worker.joined", 2);

    // From about half way, each worker is held up inside a transaction.
    fail_point_set(fixture, "{'skip': 28}",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'namespace': '@db.target', "
                   "'blockConnection': true, 'blockTimeMS': 1000");
    Process *reader =
        start_reader(fixture, COPY_JOB(fixture, .process = "{$set: {Authority: GLA}}", .chunk_size = 500));
    fail_point_await(fixture, 2);
    process_stop(doomed, SIGKILL);
    int64_t at_kill = db_count(fixture->db, "target", "{}");
    fail_point_clear(fixture);

    assert_completed(reader, PAYMENTS, 0);
    assert_in_range(at_kill, 1, PAYMENTS - 1);
    int64_t redelivered = event_integer(reader, "step.finished", "redelivered");
    assert_true(redelivered > 0);
    assert_int_equal(
        assert_equals_pipeline(fixture->db, "target", "source", "{'$set': {'Authority': 'GLA'}}"), PAYMENTS);
    assert_target_adds_up(fixture);
    print_message("a worker was killed at %" PRId64 " payments; %" PRId64
                  " chunks went out again; Amount sums to %s\n%s\n",
                  at_kill, redelivered, TOTAL, event_text(reader, "step.finished", "message"));
}

static void assert_totals(Fixture *fixture, const char *unit, const char *by, const char *handler) {
    const char *group = fixture_text(fixture,
                                     "{'$group': {'_id': {'$dateTrunc': {'date': '$Date', 'unit': '%s'}}, "
                                     "'payments': {'$sum': 1}, 'Amount': {'$sum': '$Amount'}}}",
                                     unit);
    const char *job = fixture_file(fixture, "totals.yaml",
                                   "job: totals\n"
                                   "steps:\n"
                                   "  - name: totals\n"
                                   "    read: {collection: @db.source}\n"
                                   "    partition: {field: Date, by: %s, handler: %s}\n"
                                   "    process: [%s]\n"
                                   "    write: {collection: @db.target, mode: rebuild}\n",
                                   by, handler, group);
    Process *reader = run_job_again(fixture, job, 0);
    int64_t rows = assert_equals_pipeline(fixture->db, "target", "source", group);
    assert_event(reader, "step.finished", "{'read': %d, 'written': %" PRId64 "}", PAYMENTS, rows);
    assert_target_adds_up(fixture);
    print_message("%s: %s\n", event_text(reader, "partition.planned", "message"),
                  event_text(reader, "step.finished", "message"));
}

static void yearly_and_daily_totals_equal_the_servers_with_every_handler(Fixture *fixture) {
    load_payments(fixture);
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'Date': 1}, 'name': 'date'}]}");
    for (const char *const *handler = WORDS("remote", "local", "chunks"); *handler; handler++) {
        assert_totals(fixture, "year", "year", *handler);
        assert_totals(fixture, "day", "[year, month]", *handler);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(real_payments_arrive_once_although_a_worker_is_killed),
        END_TO_END(yearly_and_daily_totals_equal_the_servers_with_every_handler),
    };
    return RUN_END_TO_END(tests);
}
