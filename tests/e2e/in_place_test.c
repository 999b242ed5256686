// `update` and `delete`: once under faults, and safe beside an application's own writes.
#include "tests/support/copying.h"
#include "tests/support/driver.h"
#include "tests/support/trial.h"

constexpr int ITEMS = 120;
constexpr int CHUNK = 10;

#define IN_PLACE .target = "@db.source", .write = "mode: update"
static const char TO_CENTS[] = "{$set: {amount: {$multiply: [$amount, 100]}, unit: cents}}";

static void fill(Fixture *fixture, int items) {
    g_autoptr(GString) documents = g_string_new(nullptr);
    for (int id = 0; id < items; id++) {
        g_string_append_printf(documents, "%s{'_id': %d, 'amount': %d, 'unit': 'euros', 'hits': 0}",
                               id ? ", " : "", id, id + 1);
    }
    db_insert(fixture->db, "source", "%s", documents->str);
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'unit': 1}, 'name': 'unit'}]}");
}

static int64_t converted_once(Fixture *fixture) {
    return db_count(
        fixture->db, "source",
        "{'unit': 'cents', '$expr': {'$eq': ['$amount', {'$multiply': [{'$add': ['$_id', 1]}, 100]}]}}");
}

static void start_shared_broker(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    start_broker(fixture);
}

static void assert_once_through_faults(Fixture *fixture, Copy copy) {
    fill(fixture, ITEMS);
    start_shared_broker(fixture);
    const char *job = copy_job(fixture, copy);
    Process *reader = start_reader(fixture, job, SHORT_LEASE);
    // It dies with its transaction open; the next loses a commit's reply, and is held until the reader has
    // died too.
    Process *frozen = start_faulty_worker(fixture, WORDS("FAULT=freeze-after-write"));
    await_frozen(frozen);
    process_stop(frozen, SIGKILL);
    hold_command(fixture, "chunkline-worker", "commitTransaction", 5);
    start_faulty_worker(fixture, WORDS("FAULT=lose-commit-reply"));
    fail_point_await(fixture, 1);
    process_stop(reader, SIGKILL);
    assert_in_range(converted_once(fixture), 1, ITEMS - 1);
    fail_point_clear(fixture);
    assert_completed(start_reader(fixture, job), ITEMS, 0);
    assert_int_equal(converted_once(fixture), ITEMS);
    assert_nothing_left(fixture);
}

static void an_update_applies_once_through_kills(Fixture *fixture) {
    assert_once_through_faults(fixture, (Copy){IN_PLACE, .process = TO_CENTS, .chunk_size = CHUNK});
}

static void an_update_of_the_filtered_field_applies_once_in_remote_ranges(Fixture *fixture) {
    assert_once_through_faults(fixture,
                               (Copy){IN_PLACE, .read = "filter: {unit: euros}", .process = TO_CENTS,
                                      .chunk_size = CHUNK, .partition = "field: _id, by: key, count: 3"});
}

static void writes_between_the_read_and_the_commit_survive(Fixture *fixture) {
    fill(fixture, 6);
    start_shared_broker(fixture);
    hold_after_chunks(fixture, 0);
    start_worker(fixture);
    Process *reader = start_reader(
        fixture, COPY_JOB(fixture, IN_PLACE, .read = "filter: {unit: euros}", .process = TO_CENTS));
    fail_point_await(fixture, 1);
    mend_document(fixture->db, "source", 0, "'amount': 7");
    mend_document(fixture->db, "source", 1, "'note': 'kept'");
    mend_document(fixture->db, "source", 2, "'unit': 'pounds'");
    mend_document(fixture->db, "source", 3, "'amount': 4.0"); // equal to a query, but not the same
    db_do(fixture->db, "{'delete': 'source', 'deletes': [{'q': {'_id': 4}, 'limit': 1}]}");
    fail_point_clear(fixture);
    assert_event(exited(reader, 0), "step.finished", "{'read': 6, 'filtered': 2, 'written': 4}");
    assert_holds(fixture->db, "source",
                 "{'_id': 0, 'amount': 700, 'unit': 'cents', 'hits': 0}, {'_id': 1, 'amount': 200, 'unit': "
                 "'cents', 'hits': 0, 'note': 'kept'}, "
                 "{'_id': 2, 'amount': 3, 'unit': 'pounds', 'hits': 0}, {'_id': 3, 'amount': 400.0, 'unit': "
                 "'cents', 'hits': 0}, "
                 "{'_id': 5, 'amount': 600, 'unit': 'cents', 'hits': 0}");
}

static void a_busy_application_loses_no_write_and_does_not_starve_the_job(Fixture *fixture) {
    constexpr int MANY = 3000;
    constexpr int HOT = 5;
    fill(fixture, MANY);
    Process *run = start_chunkline(fixture, "run", COPY_JOB(fixture, IN_PLACE, .process = TO_CENTS));
    int writes = 0;
    WAIT_UNTIL((db_do(fixture->db,
                      "{'update': 'source', 'updates': [{'q': {'_id': %d}, 'u': {'$inc': {'hits': 1}}}]}",
                      writes++ % HOT * (MANY / HOT)),
                !process_running(run)));
    assert_completed(run, MANY, 0);
    assert_int_equal(converted_once(fixture), MANY);
    g_autoptr(bson_t) total =
        db_first(fixture->db, "source", "{'$group': {'_id': null, 'hits': {'$sum': '$hits'}}}");
    assert_int_equal(value_integer(value_field(value_of_bson(total), "hits")), writes);
}

static void only_changed_fields_are_written_in_the_servers_order(Fixture *fixture) {
    g_autofree char *long_text = g_strnfill(2000, 'x');
    db_insert(fixture->db, "source",
              "{'_id': 1, 'text': '%s', 'owner': {'name': 'a', 'city': 'b'}, 'old': 1}, "
              "{'_id': 2, 'text': '%s', 'z': 0, 'owner': {'name': 'a', 'city': 'c'}, 'a': 2}, "
              "{'_id': 3, 'z': 1, 'owner': {'city': 'c'}, 'a': 2}",
              long_text, long_text);
    bson_destroy(
        db_first(fixture->db, "source",
                 "{'$set': {'z': 1, 'a': 2, 'owner.city': 'c'}}, {'$unset': 'old'}, {'$out': 'wanted'}"));
    assert_completed(
        run_job(fixture,
                COPY_JOB(fixture, IN_PLACE, .process = "{$set: {z: 1, a: 2, owner.city: c}}, {$unset: old}"),
                0),
        2, 1);
    assert_same_documents(fixture->db, "source", fixture->db, "wanted");

    g_autoptr(mongoc_client_t) client = db_connect(db_test_uri());
    g_autoptr(mongoc_database_t) local = mongoc_client_get_database(client, "local");
    g_autoptr(bson_t) logged = db_first(local, "oplog.rs",
                                        "{'$match': {'o.applyOps.ns': '%s.source', 'o.applyOps.op': 'u'}}, "
                                        "{'$project': {'size': {'$bsonSize': '$o'}}}",
                                        fixture->db_name);
    assert_in_range(value_integer(value_field(value_of_bson(logged), "size")), 1, strlen(long_text));
}

static void what_cannot_be_done_in_place_is_refused(Fixture *fixture) {
    fill(fixture, 1);
    assert_run_refused(fixture, COPY_JOB(fixture, IN_PLACE, .process = "{$project: {amount: 1}}"),
                       "this `$project` would drop fields without naming them");
    assert_run_refused(fixture, COPY_JOB(fixture, IN_PLACE, .process = "{$group: {_id: $unit}}"),
                       "this `$group` would drop");
    assert_run_refused(fixture, COPY_JOB(fixture, IN_PLACE, .process = "{$unset: _id}"), "drops `_id`");
    assert_run_refused(fixture, COPY_JOB(fixture, IN_PLACE, .partition = "field: unit, by: key, count: 2"),
                       "use `field: _id`");
    assert_run_refused(fixture, COPY_JOB(fixture, .write = "mode: update"), "changes the step's own source");
    assert_fails(start_chunkline(fixture, "run", COPY_JOB(fixture, IN_PLACE, .process = "{$set: {_id: 9}}")),
                 "_id 0: its result has another _id");
}

static void now_is_the_same_in_the_filter_and_the_pipeline_and_after_a_restart(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2, 'locked': true}, {'_id': 3}");
    db_do(fixture->db, "{'collMod': 'source', 'validator': {'locked': {'$exists': false}}}");
    const char *job = COPY_JOB(fixture, IN_PLACE, .read = "filter: {$expr: {$lt: [$due, $$NOW]}}",
                               .process = "{$set: {seen: $$NOW}}",
                               .partition = "field: _id, by: key, count: 1", .chunk_size = 1);
    run_job(fixture, job, 1);
    db_do(fixture->db, "{'collMod': 'source', 'validator': {}}");
    db_do(fixture->db,
          "{'update': 'source', 'updates': [{'q': {'_id': 3}, 'u': [{'$set': {'due': '$$NOW'}}]}]}");
    assert_completed(run_job(fixture, job, 0), 2, 0);
    g_autoptr(bson_t) times =
        db_first(fixture->db, "source", "{'$match': {'seen': {'$exists': true}}}, {'$sortByCount': '$seen'}");
    assert_int_equal(value_integer(value_field(value_of_bson(times), "count")), 2);
}

static void delete_removes_by_key_and_counts_the_absent(Fixture *fixture) {
    db_insert(fixture->db, "source",
              "{'_id': 1, 'code': 'a'}, {'_id': 2, 'code': 'absent'}, {'_id': 3, 'code': 'a'}, {'_id': 4, "
              "'code': {'$ne': null}}");
    const char *job = COPY_JOB(fixture, .write = "mode: delete, key: [code]");
    assert_fails(start_chunkline(fixture, "run", job), fixture_text(fixture, "@db.target does not exist"));
    db_insert(fixture->db, "target", "{'_id': 7, 'code': 'a'}, {'_id': 1, 'code': 'b'}");
    assert_usage_error(start_chunkline(fixture, "run", job), "needs a unique index");
    create_unique_index(fixture->db, "target", "'code': 1");
    assert_completed(run_job(fixture, job, 0), 1, 3);
    assert_holds(fixture->db, "target", "{'_id': 1, 'code': 'b'}");
}

static void delete_in_place_spares_what_no_longer_matches(Fixture *fixture) {
    fill(fixture, 4);
    start_shared_broker(fixture);
    hold_after_chunks(fixture, 0);
    start_worker(fixture);
    Process *reader = start_reader(fixture, COPY_JOB(fixture, .read = "filter: {hits: 0}",
                                                     .target = "@db.source", .write = "mode: delete"));
    fail_point_await(fixture, 1);
    mend_document(fixture->db, "source", 2, "'hits': 1");
    fail_point_clear(fixture);
    assert_event(exited(reader, 0), "step.finished", "{'read': 4, 'filtered': 1, 'written': 3}");
    assert_holds(fixture->db, "source", "{'_id': 2, 'amount': 3, 'unit': 'euros', 'hits': 1}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(an_update_applies_once_through_kills),
        END_TO_END(an_update_of_the_filtered_field_applies_once_in_remote_ranges),
        END_TO_END(writes_between_the_read_and_the_commit_survive),
        END_TO_END(a_busy_application_loses_no_write_and_does_not_starve_the_job),
        END_TO_END(only_changed_fields_are_written_in_the_servers_order),
        END_TO_END(what_cannot_be_done_in_place_is_refused),
        END_TO_END(now_is_the_same_in_the_filter_and_the_pipeline_and_after_a_restart),
        END_TO_END(delete_removes_by_key_and_counts_the_absent),
        END_TO_END(delete_in_place_spares_what_no_longer_matches),
    };
    return RUN_END_TO_END(tests);
}
