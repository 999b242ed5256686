// A worker whose connection leads to a look-alike of the reader's cluster.
#include "tests/support/tally.h"

static const char LOOKUP[] =
    "{'$lookup': {'from': 'rates', 'localField': 'k', 'foreignField': '_id', 'as': 'rate'}}";

static void fill(mongoc_database_t *db, const char *origin) {
    db_insert(db, "source", "{'_id': 1, 'k': 1, 'from': '%s'}", origin);
    db_insert(db, "rates", "{'_id': 1, 'from': '%s'}", origin);
    db_do(db, "{'create': 'target'}");
}

static void a_worker_astray_writes_nothing_anywhere(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){})->uri;
    mongoc_database_t *wrong = fixture_connect(fixture, uri);
    fill(fixture->db, "right");
    fill(wrong, "wrong");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_OTHER=%s", db_test_uri());
    start_own_broker(fixture);
    Process *astray = start_worker(fixture, fixture_text(fixture, "CHUNKLINE_MONGO_URI_OTHER=%s", uri));
    const char *grouped = fixture_text(fixture, "{'$group': {'_id': '$k', 'k': {'$max': '$k'}}}, %s", LOOKUP);
    const Copy copies[] = {
        {.write = "connection: other, mode: upsert"},
        {.write = "connection: other, mode: rebuild"},
        {.write = "connection: other, mode: delete", .source = "@db.source", .target = "@db.rates"},
        {.read = "connection: other", .partition = "field: _id, by: key, count: 1, handler: remote"},
        {.read = "connection: other", .process = grouped},
        {.read = "connection: other", .process = LOOKUP},
    };
    const char *job = nullptr;
    for (size_t index = 0; index < G_N_ELEMENTS(copies); index++) {
        job = copy_job(fixture, copies[index]);
        assert_fails(start_chunkline(fixture, "run", job, "--again"), "cluster");
        assert_int_equal(db_count(fixture->db, "target", "{}") + db_count(wrong, "target", "{}"), 0);
        assert_int_equal(db_count(fixture->db, "rates", "{}") + db_count(wrong, "rates", "{}"), 2);
    }
    assert_int_equal(collection_count(wrong, ""), 3);
    assert_int_equal(
        collection_count(fixture_connect_to(fixture, uri, fixture_text(fixture, "@db_repository")), ""), 0);

    assert_int_equal(process_stop(astray, SIGTERM), 0);
    astray = start_worker(fixture, fixture_text(fixture, "CHUNKLINE_MONGO_URI=%s", uri));
    const char *export = fixture_file(fixture, "export.yaml",
                                      "job: export\nsteps: [{name: out, read: {collection: @db.source}, "
                                      "process: [%s], write: {file: out.jsonl}}]\n",
                                      LOOKUP);
    assert_fails(start_reader(fixture, export), "cluster");
    assert_false(g_file_test(fixture_text(fixture, "%s/out.jsonl", fixture->folder), G_FILE_TEST_EXISTS));

    assert_int_equal(process_stop(astray, SIGTERM), 0);
    start_worker(fixture);
    assert_completed(start_reader(fixture, job), 1, 0);
    assert_equals_pipeline(fixture->db, "target", "source", LOOKUP);
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(a_worker_astray_writes_nothing_anywhere)};
    return RUN_END_TO_END(tests);
}
