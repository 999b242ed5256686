#include "tests/support/copying.h"

static const char *given_or(const char *text, const char *fallback) {
    return text ? text : fallback;
}

const char *copy_job(Fixture *fixture, Copy copy) {
    return fixture_file(
        fixture, "job.yaml",
        "job: copying\n"
        "steps:\n"
        "  - name: %s\n"
        "    read: {collection: %s, %s}\n"
        "    process: [%s]\n"
        "    write: {collection: %s, %s}\n"
        "%s%s%s",
        given_or(copy.name, "copy"), given_or(copy.source, "@db.source"), given_or(copy.read, ""),
        given_or(copy.process, ""), given_or(copy.target, "@db.target"), given_or(copy.write, ""),
        copy.chunk_size ? fixture_text(fixture, "    chunk_size: %d\n", copy.chunk_size) : "",
        copy.partition ? fixture_text(fixture, "    partition: {%s}\n", copy.partition) : "",
        copy.skip_limit ? fixture_text(fixture, "    skip_limit: %d\n", copy.skip_limit) : "");
}

Process *exited(Process *process, int code) {
    assert_exits(process, code);
    return process;
}

Process *run_job(Fixture *fixture, const char *job, int code) {
    return exited(start_chunkline(fixture, "run", job), code);
}

Process *run_job_again(Fixture *fixture, const char *job, int code) {
    return exited(start_chunkline(fixture, "run", job, "--again"), code);
}

void assert_completed(Process *reader, int written, int unchanged) {
    assert_exits(reader, 0);
    assert_event(reader, "step.finished",
                 "{'status': 'COMPLETED', 'read': %d, 'filtered': 0, 'skipped': 0, 'written': %d, "
                 "'unchanged': %d}",
                 written + unchanged, written, unchanged);
    assert_event(reader, "job.finished", "{'status': 'COMPLETED', 'exit_status': 'COMPLETED'}");
}

Process *assert_fails(Process *reader, const char *part) {
    assert_exits(reader, 1);
    assert_event(reader, "job.finished", "{'status': 'FAILED', 'exit_status': 'FAILED'}");
    assert_contains(event_text(reader, "job.finished", "error"), part);
    return reader;
}

Process *assert_usage_error(Process *process, const char *part) {
    assert_contains(event_text(exited(process, 2), "usage.error", "message"), part);
    return process;
}

void assert_run_refused(Fixture *fixture, const char *job, const char *part) {
    assert_usage_error(start_chunkline(fixture, "run", job), part);
    assert_int_equal(collection_count(fixture->repository, ""), 0);
}

void assert_holds(mongoc_database_t *db, const char *collection, const char *documents) {
    db_do(db, "{'delete': 'expected', 'deletes': [{'q': {}, 'limit': 0}]}");
    db_insert(db, "expected", "%s", documents);
    assert_same_documents(db, collection, db, "expected");
}

unsigned collection_count(mongoc_database_t *db, const char *pattern) {
    g_autoptr(bson_t) reply =
        db_ask(db, "{'listCollections': 1, 'filter': {'name': {'$regex': '%s', '$options': ''}}}", pattern);
    unsigned count = 0;
    FOR_EACH_FIELD (entry, value_at_path(value_of_bson(reply), "cursor.firstBatch")) {
        count++;
    }
    return count;
}

void create_unique_index(mongoc_database_t *db, const char *collection, const char *index) {
    db_do(db, "{'createIndexes': '%s', 'indexes': [{'key': {%s}, 'name': 'unique', 'unique': true}]}",
          collection, index);
}

void mend_document(mongoc_database_t *db, const char *collection, int id, const char *field) {
    db_do(db, "{'update': '%s', 'updates': [{'q': {'_id': %d}, 'u': {'$set': {%s}}}]}", collection, id,
          field);
}
