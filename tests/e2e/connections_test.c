// Named connections, and servers other than the one replica set.
#include "tests/support/copying.h"
#include "tests/support/driver.h"
#include "tests/support/replica_set.h"

#define INDEX_THE_TARGET "{'createIndexes': 'target', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}"

static void one_name_on_two_clusters_is_copied_there_and_back(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){})->uri;
    mongoc_database_t *archive = fixture_connect(fixture, uri);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_COLD_STORE=%s", uri);
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 1000});
    const char *job =
        COPY_JOB(fixture, .target = "@db.source", .write = "connection: cold-store", .chunk_size = 300);
    assert_completed(run_job(fixture, job, 0), 1000, 0);
    assert_same_documents(archive, "source", fixture->db, "source");

    job = COPY_JOB(fixture, .read = "connection: cold-store", .write = "mode: rebuild");
    assert_completed(run_job_again(fixture, job, 0), 1000, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");

    // A worker whose setting leads to another cluster, or that lacks it, says so and writes nothing.
    job = COPY_JOB(fixture, .target = "@db.stray", .write = "connection: cold-store");
    db_do(fixture->repository, "{'dropDatabase': 1}");
    start_broker(fixture);
    Process *astray =
        start_worker(fixture, fixture_text(fixture, "CHUNKLINE_MONGO_URI_COLD_STORE=%s", db_test_uri()));
    assert_fails(start_reader(fixture, job), "cluster");
    assert_int_equal(process_stop(astray, SIGTERM), 0);
    start_worker(fixture, "CHUNKLINE_MONGO_URI_COLD_STORE");
    assert_fails(start_reader(fixture, job), "CHUNKLINE_MONGO_URI_COLD_STORE is not set");
    assert_int_equal(collection_count(fixture->db, "stray"), 0);
    assert_int_equal(db_count(archive, "stray", "{}"), 0);
}

static void two_names_for_one_collection_are_refused(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_ALIAS=%s", db_test_uri());
    assert_run_refused(fixture,
                       COPY_JOB(fixture, .target = "@db.source", .write = "connection: alias, mode: rebuild"),
                       "both connections lead to one collection");
}

static void a_connection_that_is_not_set_is_refused(Fixture *fixture) {
    assert_run_refused(fixture, COPY_JOB(fixture, .write = "connection: cold-store"),
                       "CHUNKLINE_MONGO_URI_COLD_STORE is not set");
}

static void a_standalone_server_rebuilds_and_refuses_what_needs_transactions(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){.standalone = true})->uri;
    mongoc_database_t *alone = fixture_connect(fixture, uri);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", uri);
    ledger_generate(alone, "source", (LedgerShape){.entries = 1000});
    for (const char *const *mode = WORDS("mode: insert", "mode: upsert"); *mode; mode++) {
        assert_usage_error(start_chunkline(fixture, "run", COPY_JOB(fixture, .write = *mode)),
                           "start it as a replica set");
    }
    assert_int_equal(collection_count(alone, "target"), 0);
    db_do(alone, INDEX_THE_TARGET);
    assert_completed(run_job(fixture, COPY_JOB(fixture, .write = "mode: rebuild", .chunk_size = 300), 0),
                     1000, 0);
    assert_same_documents(alone, "target", alone, "source");
}

static void a_rebuild_makes_its_indexes_while_a_member_is_down(Fixture *fixture) {
    g_autoptr(ReplicaSet) set =
        replica_set_start(fixture->folder, (ReplicaSetOptions){.name = "three", .members = 3});
    Mongod *primary = replica_set_primary(set);
    g_autoptr(mongoc_client_t) client = db_connect(primary->uri);
    g_autoptr(mongoc_database_t) db = mongoc_client_get_database(client, fixture->db_name);
    ledger_generate(db, "source", (LedgerShape){.entries = 100});
    db_do(db, INDEX_THE_TARGET);
    process_stop(set->members[primary == set->members[2] ? 1 : 2]->process, SIGKILL);
    fixture_set(fixture, "CHUNKLINE_MONGO_URI=%s", set->uri);
    Process *reader = run_job(fixture, COPY_JOB(fixture, .write = "mode: rebuild"), 0);
    assert_int_equal(event_count(reader, "rebuild.indexing"), 1);
    assert_same_documents(db, "target", db, "source");
}

static void an_unreachable_database_is_waited_for_and_then_fails(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    int port = free_loopback_port();
    const char *job = COPY_JOB(fixture, .write = "connection: far");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR=%s", db_test_uri());
    for (const char *const *name = WORDS("CHUNKLINE_MONGO_URI", "CHUNKLINE_MONGO_URI_FAR"); *name; name++) {
        const char *setting =
            fixture_text(fixture, "%s=mongodb://127.0.0.1:%d/?serverSelectionTimeoutMS=100", *name, port);
        const char *label = fixture_text(fixture, "127.0.0.1:%d (%s)", port, *name);
        Process *reader = assert_fails(start_reader(fixture, job, setting), label);
        assert_contains(event_text(reader, "database.waiting", "message"), label);
    }
    assert_completed(run_job(fixture, job, 0), 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(one_name_on_two_clusters_is_copied_there_and_back),
        END_TO_END(two_names_for_one_collection_are_refused),
        END_TO_END(a_connection_that_is_not_set_is_refused),
        END_TO_END(a_standalone_server_rebuilds_and_refuses_what_needs_transactions),
        END_TO_END(a_rebuild_makes_its_indexes_while_a_member_is_down),
        END_TO_END(an_unreachable_database_is_waited_for_and_then_fails),
    };
    return RUN_END_TO_END(tests);
}
