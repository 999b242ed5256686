// A set of three: the primary, a secondary whose replication can be stopped, and one that is an hour behind
// on purpose, though not hidden. Only the primary votes, so that writes to a majority wait for neither.
#include "tests/support/driver.h"
#include "tests/support/replica_set.h"
#include "tests/support/tally.h"

constexpr int ITEMS = 100;

static char *folder;
static ReplicaSet *set;
static Mongod *primary;
static Mongod *laggard;
static Mongod *delayed;

// One voter may go at a time.
static void reconfigure(mongoc_database_t *admin, int version, const char *fields_of_laggard) {
    const Mongod *const members[] = {primary, laggard, delayed};
    const char *const fields[] = {"", fields_of_laggard,
                                  ", 'votes': 0, 'priority': 0, 'secondaryDelaySecs': 3600"};
    g_autoptr(GString) list = g_string_new(nullptr);
    for (int id = 0; id < set->size; id++) {
        for (size_t role = 0; role < G_N_ELEMENTS(members); role++) {
            if (members[role] == set->members[id]) {
                g_string_append_printf(list, "%s{'_id': %d, 'host': '127.0.0.1:%d'%s}", id ? ", " : "", id,
                                       members[role]->port, fields[role]);
            }
        }
    }
    db_do(admin, "{'replSetReconfig': {'_id': 'trio', 'version': %d, 'members': [%s]}}", version, list->str);
}

static int start_set(void **) {
    folder = scratch_new();
    set = replica_set_start(folder, (ReplicaSetOptions){.name = "trio", .members = 3});
    primary = replica_set_primary(set);
    laggard = set->members[set->members[0] == primary];
    delayed = set->members[set->members[2] == primary ? 1 : 2];
    g_autoptr(mongoc_client_t) client = db_connect(primary->uri);
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    db_do(admin, "{'setDefaultRWConcern': 1, 'defaultWriteConcern': {'w': 'majority'}}");
    reconfigure(admin, 10, "");
    reconfigure(admin, 11, ", 'votes': 0, 'priority': 0");
    g_setenv("TEST_MONGO_URI", set->uri, true);
    return 0;
}

static int stop_set(void **) {
    g_clear_pointer(&set, replica_set_free);
    g_clear_pointer(&folder, scratch_remove);
    return 0;
}

static int64_t last_write_ms(mongoc_database_t *member) {
    g_autoptr(bson_t) hello = db_ask(member, "{'hello': 1}");
    return value_integer(value_at_path(value_of_bson(hello), "lastWrite.lastWriteDate"));
}

// The primary's time moves only with a write.
static int64_t lag_ms(Fixture *fixture, mongoc_database_t *member) {
    db_insert(fixture->db, "marks", "{}");
    return last_write_ms(fixture->db) - last_write_ms(member);
}

static void set_replicating(Fixture *fixture, bool replicating) {
    db_do(fixture_connect_to(fixture, laggard->uri, "admin"),
          "{'configureFailPoint': 'stopReplProducer', 'mode': '%s'}", replicating ? "off" : "alwaysOn");
}

static void await_lag_of(Fixture *fixture, const Mongod *member) {
    mongoc_database_t *database = fixture_connect(fixture, member->uri);
    WAIT_UNTIL(lag_ms(fixture, database) >= 2000);
}

static void let_it_lag(Fixture *fixture) {
    set_replicating(fixture, false);
    await_lag_of(fixture, laggard);
}

static Process *start_copy(Fixture *fixture, const char *uri, const char *keys) {
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s&heartbeatFrequencyMS=500", uri);
    return start_chunkline(fixture, "run",
                           fixture_file(fixture, "job.yaml",
                                        "{job: paced, steps: [{name: copy, read: {collection: @db.source}, "
                                        "write: {collection: @db.target}, %s}]}",
                                        keys));
}

static Process *start_held(Fixture *fixture, const char *uri, const char *keys) {
    Process *run = start_copy(fixture, uri, keys);
    event_await(run, "throttle.held");
    assert_event(run, "throttle.held", "{'member': '127.0.0.1:%d', 'max_lag': 1.0}", laggard->port);
    return run;
}

static void prepare(Fixture *fixture) {
    documents_generate(fixture->db, "source", ITEMS, "'n': 1");
    let_it_lag(fixture);
}

static void a_lagging_secondary_holds_the_job_and_a_delayed_one_does_not(Fixture *fixture) {
    prepare(fixture);
    await_lag_of(fixture, delayed);
    Process *stopped = start_held(fixture, set->uri, "throttle: {max_lag: 1}");
    assert_int_equal(process_stop(stopped, SIGTERM), 3);

    Process *run = start_held(fixture, set->uri, "throttle: {max_lag: 1}");
    WAIT_UNTIL(strstr(process_log(run), "held by the throttle"));
    assert_int_equal(db_count(fixture->db, "target", "{}"), 0);
    set_replicating(fixture, true);
    assert_completed(run, ITEMS, 0);
    assert_int_equal(event_count(run, "throttle.released"), event_count(run, "throttle.held"));
}

// Its URI names the primary alone.
static void a_range_that_is_out_is_held_too_until_the_limit_is_lifted(Fixture *fixture) {
    documents_generate(fixture->db, "source", 5000, "'n': 1");
    db_do(fixture->db, "{'create': 'target'}");
    fail_point_set(fixture, "'alwaysOn'",
                   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'namespace': '@db.target', "
                   "'blockConnection': true, 'blockTimeMS': 50");
    Process *run =
        start_copy(fixture, fixture_text(fixture, "mongodb://127.0.0.1:%d/?w=1", primary->port),
                   "throttle: {max_lag: 1}, chunk_size: 1, partition: {field: _id, by: key, count: 1}");
    WAIT_UNTIL(db_count(fixture->db, "target", "{}") > 0);
    set_replicating(fixture, false);
    WAIT_UNTIL(strstr(process_log(run), "held by the throttle 100%"));
    int64_t written = db_count(fixture->db, "target", "{}");
    assert_exits(start_chunkline(fixture, "throttle", "paced", "max_lag=off"), 0);
    WAIT_UNTIL(db_count(fixture->db, "target", "{}") > written);
    assert_contains(event_text(run, "throttle.released", "message"), "`max_lag` is off");
}

static void a_direct_connection_is_told_that_it_cannot_see_the_lag(Fixture *fixture) {
    prepare(fixture);
    Process *run = start_copy(fixture, primary->uri, "throttle: {max_lag: 1}");
    assert_completed(run, ITEMS, 0);
    assert_event(run, "throttle.blind", "{'level': 'warn'}");
}

// The last, as it leaves the member dead.
static void a_member_that_goes_down_holds_nothing(Fixture *fixture) {
    prepare(fixture);
    Process *run = start_held(fixture, set->uri, "throttle: {max_lag: 1}");
    process_stop(laggard->process, SIGKILL);
    assert_completed(run, ITEMS, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_lagging_secondary_holds_the_job_and_a_delayed_one_does_not),
        END_TO_END(a_range_that_is_out_is_held_too_until_the_limit_is_lifted),
        END_TO_END(a_direct_connection_is_told_that_it_cannot_see_the_lag),
        END_TO_END(a_member_that_goes_down_holds_nothing),
    };
    cmocka_set_test_filter(g_getenv("TEST_FILTER"));
    return cmocka_run_group_tests(tests, start_set, stop_set);
}
