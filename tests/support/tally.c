#include "tests/support/tally.h"

#include "tests/support/give_up.h"

const char *tally_job(Fixture *fixture, Tally tally) {
    const char *name = tally.name ? tally.name : "tally";
    return fixture_file(
        fixture, fixture_text(fixture, "%s.yaml", name),
        "job: %s\n"
        "steps:\n"
        "  - name: tally\n"
        "    read: {collection: @db.source}\n"
        "    process: [%s]\n"
        "    write: {collection: @db.target, %s}\n"
        "%s%s",
        name, tally.process, tally.write ? tally.write : "mode: rebuild",
        tally.partition ? fixture_text(fixture, "    partition: {field: at, %s}\n", tally.partition) : "",
        tally.chunk_size ? fixture_text(fixture, "    chunk_size: %d\n", tally.chunk_size) : "");
}

void documents_generate(mongoc_database_t *db, const char *collection, int count, const char *format, ...) {
    FORMAT_ARGUMENTS(fields, format);
    db_do(db,
          "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$documents': [{'_id': {'$range': [0, %d]}}]}, "
          "{'$unwind': '$_id'}, {'$set': {%s}}, {'$merge': {'into': '%s', 'whenMatched': 'fail'}}]}",
          count, fields, collection);
}

const char *letters(Fixture *fixture, int count) {
    return fixture_text(fixture,
                        "{'$reduce': {'input': {'$range': [0, %u]}, 'initialValue': 'x', "
                        "'in': {'$concat': ['$$value', '$$value']}}}",
                        g_bit_storage((gulong)count - 1));
}

int64_t assert_tallied(Fixture *fixture, Tally tally, Process *reader) {
    assert_exits(reader, 0);
    const char *stages = fixture_text(fixture, "{'$sort': {%s'_id': 1}}, %s",
                                      tally.partition ? "'at': 1, " : "", tally.process);
    int64_t results = assert_equals_pipeline(fixture->db, "target", "source", stages);
    assert_int_equal(event_integer(reader, "step.finished", "read"), db_count(fixture->db, "source", "{}"));
    assert_int_equal(event_integer(reader, "step.finished", "filtered"), 0);
    assert_int_equal(event_integer(reader, "step.finished", "written"),
                     results - event_integer(reader, "step.finished", "unchanged"));
    assert_tidy(fixture);
    return results;
}

void assert_tidy(Fixture *fixture) {
    assert_nothing_left(fixture);
    assert_int_equal(collection_count(fixture->repository, "^partials"), 0);
}

int64_t phase_partitions(Fixture *fixture, const char *phase) {
    g_autoptr(bson_t) found =
        db_first(fixture->repository, "steps",
                 "{'$sort': {'updated_at': -1}}, {'$project': {'count': '$plans.%s.partitions'}}", phase);
    return value_integer(value_field(value_of_bson(found), "count"));
}

void start_own_broker(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_BROKER=ipc://%s/broker", fixture->folder);
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    start_broker(fixture);
}

Process *freeze_worker_in(Fixture *fixture, Duty duty) {
    Process *worker =
        start_faulty_worker(fixture, WORDS(SHORT_LEASE, "FAULT=freeze-after-write", "FAULTY_WRITE=2",
                                           fixture_text(fixture, "FAULTY_DUTY=%d", duty)));
    await_frozen(worker);
    return worker;
}
