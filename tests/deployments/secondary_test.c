// Reading from a secondary, which lags while its replication is stopped. It has no vote, so that writes to a
// majority do not wait for it.
#include "tests/support/driver.h"
#include "tests/support/replica_set.h"
#include "tests/support/tally.h"

static char *folder;
static ReplicaSet *set;
static const Mongod *secondary;

static int start_set(void **) {
    folder = scratch_new();
    set = replica_set_start(folder, (ReplicaSetOptions){.name = "pair", .members = 2});
    const Mongod *primary = replica_set_primary(set);
    int number = set->members[0] == primary;
    secondary = set->members[number];
    g_autoptr(mongoc_client_t) client = db_connect(primary->uri);
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    db_do(admin, "{'setDefaultRWConcern': 1, 'defaultWriteConcern': {'w': 'majority'}}");
    db_do(
        admin,
        "{'replSetReconfig': {'_id': 'pair', 'version': 9, 'members': [{'_id': %d, 'host': '127.0.0.1:%d'}, "
        "{'_id': %d, 'host': '127.0.0.1:%d', 'votes': 0, 'priority': 0}]}}",
        !number, primary->port, number, secondary->port);
    g_setenv("TEST_MONGO_URI", set->uri, true);
    return 0;
}

static int stop_set(void **) {
    g_clear_pointer(&set, replica_set_free);
    g_clear_pointer(&folder, scratch_remove);
    return 0;
}

static void set_fail_point(Fixture *fixture, const char *name, const char *setting) {
    db_do(fixture_connect_to(fixture, secondary->uri, "admin"), "{'configureFailPoint': '%s', %s}", name,
          fixture_text(fixture, "%s", setting));
}

static void set_lagging(Fixture *fixture, bool lagging) {
    set_fail_point(fixture, "stopReplProducer", lagging ? "'mode': 'alwaysOn'" : "'mode': 'off'");
}

// Returns the secondary's database, once it has all that was written.
static mongoc_database_t *read_from_secondary(Fixture *fixture) {
    set_lagging(fixture, false);
    db_do(fixture->db, "{'insert': 'marks', 'documents': [{}], 'writeConcern': {'w': 2}}");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s&readPreference=secondary", set->uri);
    return fixture_connect(fixture, fixture_text(fixture, "%s&readPreference=secondary", secondary->uri));
}

static void the_secondary_serves_every_way_of_reading(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 1000, .days = 3});
    mongoc_database_t *copy = read_from_secondary(fixture);
    db_do(copy, "{'profile': 2}");
    const char *const partitions[] = {nullptr, "field: at, by: day, handler: remote",
                                      "field: _id, by: key, count: 3, handler: local"};
    for (size_t index = 0; index < G_N_ELEMENTS(partitions); index++) {
        assert_completed(
            run_job_again(fixture,
                          COPY_JOB(fixture, .write = "mode: rebuild", .partition = partitions[index]), 0),
            1000, 0);
        assert_same_documents(fixture->db, "target", fixture->db, "source");
        g_autoptr(bson_t) served =
            db_first(copy, "system.profile",
                     "{'$match': {'ns': '%s.source'}}, {'$group': {'_id': 0, 'n': {'$sum': '$nreturned'}}}",
                     fixture->db_name);
        assert_true(value_integer(value_field(value_of_bson(served), "n")) >= 1000 * ((int64_t)index + 1));
    }
}

// The job must wait for the secondary, so either it says so or it has ended with stale results.
static void assert_waits_and_completes(Fixture *fixture, const char *job) {
    Process *run = start_chunkline(fixture, "run", job, "--again");
    event_await(run, "database.waiting");
    assert_contains(event_text(run, "database.waiting", "message"), "has not caught up");
    set_lagging(fixture, false);
    assert_exits(run, 0);
}

static void a_step_sees_what_a_step_and_a_tasklet_have_just_written(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}");
    db_do(fixture->db, "{'create': 'middle'}");
    read_from_secondary(fixture);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FRESH=%s", set->uri);
    set_lagging(fixture, true);
    assert_waits_and_completes(
        fixture,
        fixture_file(fixture, "job.yaml",
                     "job: chain\n"
                     "steps:\n"
                     "  - {name: one, read: {collection: @db.source, connection: fresh}, write: {collection: "
                     "@db.middle}}\n"
                     "  - {name: more, task: {database: @db, command: {insert: middle, documents: [{_id: 2, "
                     "n: 2}]}}}\n"
                     "  - {name: two, read: {collection: @db.middle}, write: {collection: @db.target}}\n"));
    assert_holds(fixture->db, "target", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}");
}

static void partitions_are_planned_and_read_from_fresh_data(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 100, .days = 2});
    read_from_secondary(fixture);
    set_lagging(fixture, true);
    db_insert(fixture->db, "source", "{'_id': 1, 'at': {'$date': '2024-01-09T00:00:00Z'}}");
    assert_waits_and_completes(fixture, COPY_JOB(fixture, .partition = "field: at, by: day"));
    assert_int_equal(assert_same_documents(fixture->db, "target", fixture->db, "source"), 101);
}

static void a_resumed_scan_does_not_go_back_in_time(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 0}, {'_id': 2, 'n': -1}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'n': {'$gte': 0}}}");
    read_from_secondary(fixture);
    const char *job = COPY_JOB(fixture, .chunk_size = 1);
    run_job(fixture, job, 1);
    set_lagging(fixture, true);
    mend_document(fixture->db, "source", 2, "'n': 2");
    assert_fails(
        start_reader(
            fixture, job,
            fixture_text(fixture,
                         "CHUNKLINE_MONGO_URI=%s&readPreference=secondary&serverSelectionTimeoutMS=1000",
                         set->uri)),
        "has not caught up");
    set_lagging(fixture, false);
    assert_completed(run_job(fixture, job, 0), 2, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

// A first batch has 256 documents. The scan loses its cursor after that, and its next member might lag more.
static void a_cursor_is_opened_again_no_earlier_than_it_had_read(Fixture *fixture) {
    documents_generate(fixture->db, "source", 300, "'n': 1");
    mongoc_database_t *copy = read_from_secondary(fixture);
    db_do(copy, "{'profile': 2}");
    set_fail_point(fixture, "failCommand",
                   "'mode': {'times': 1}, 'data': {'failCommands': ['getMore'], 'namespace': '@db.source', "
                   "'errorCode': 43}");
    assert_completed(run_job(fixture, COPY_JOB(fixture), 0), 300, 0);
    g_autoptr(bson_t) scans =
        db_first(copy, "system.profile",
                 "{'$match': {'command.find': 'source', 'command.sort': {'_id': 1}}}, "
                 "{'$group': {'_id': 0, 'times': {'$push': '$command.readConcern.afterClusterTime'}}}, "
                 "{'$project': {'n': {'$size': '$times'}, 'onward': {'$lte': [{'$first': '$times'}, "
                 "{'$last': '$times'}]}}}");
    assert_int_equal(value_integer(value_field(value_of_bson(scans), "n")), 2);
    assert_true(value_integer(value_field(value_of_bson(scans), "onward")));
}

static void a_lookup_sees_what_the_secondary_lacks(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    db_insert(fixture->db, "rates", "{'_id': 1, 'rate': 'old'}");
    read_from_secondary(fixture);
    start_own_broker(fixture);
    const char *lookup =
        "{'$lookup': {'from': 'rates', 'localField': '_id', 'foreignField': '_id', 'as': 'found'}}";
    set_lagging(fixture, true);
    mend_document(fixture->db, "rates", 1, "'rate': 'new'");
    start_worker(fixture);
    assert_completed(start_reader(fixture, COPY_JOB(fixture, .process = lookup),
                                  fixture_text(fixture, "CHUNKLINE_MONGO_URI=%s", set->uri)),
                     1, 0);
    assert_equals_pipeline(fixture->db, "target", "source", lookup);
    set_lagging(fixture, false);
}

static void a_direct_connection_to_the_secondary_is_refused(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    read_from_secondary(fixture);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_DIRECT=%s", secondary->uri);
    assert_run_refused(fixture, COPY_JOB(fixture, .read = "connection: direct"), "add replicaSet=pair");
    assert_run_refused(fixture, COPY_JOB(fixture, .write = "connection: direct"), "add replicaSet=pair");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_secondary_serves_every_way_of_reading),
        END_TO_END(a_step_sees_what_a_step_and_a_tasklet_have_just_written),
        END_TO_END(partitions_are_planned_and_read_from_fresh_data),
        END_TO_END(a_resumed_scan_does_not_go_back_in_time),
        END_TO_END(a_cursor_is_opened_again_no_earlier_than_it_had_read),
        END_TO_END(a_lookup_sees_what_the_secondary_lacks),
        END_TO_END(a_direct_connection_to_the_secondary_is_refused),
    };
    cmocka_set_test_filter(g_getenv("TEST_FILTER"));
    return cmocka_run_group_tests(tests, start_set, stop_set);
}
