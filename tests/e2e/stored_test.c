// What releases have stored is opened and finished as they would have finished it, and what a later release
// has stored is left alone. tests/stored/make_fixture.c has made the fixtures.
#include "reader_node/repository/repository.h"
#include "tests/support/copying.h"
#include "tests/support/driver.h"
#include "tests/support/snapshot.h"
#include "tests/support/tally.h"

constexpr int ITEMS = 8;

static GPtrArray *stored_lines(Fixture *fixture, const char *release, const char *state) {
    return snapshot_read(fixture, fixture_text(fixture, "tests/stored/%s/%s.jsonl", release, state));
}

static void restore(Fixture *fixture, const char *release) {
    snapshot_adopt_names(fixture);
    g_autoptr(GPtrArray) left = stored_lines(fixture, release, "left");
    snapshot_restore(fixture, left);
    start_own_broker(fixture);
    start_worker(fixture, "CHUNKLINE_THREADS=4");
}

static const char *job_named(Fixture *fixture, const char *name) {
    return fixture_text(fixture, "%s/%s.yaml", snapshot_folder(fixture), name);
}

static void assert_format(Fixture *fixture, int64_t version) {
    assert_int_equal(db_count(fixture->repository, "format", "{'version': %" PRId64 "}", version), 1);
}

static void assert_status(Fixture *fixture, const char *job, const char *part) {
    assert_contains(process_output(exited(start_chunkline(fixture, "status", job, "--json"), 0)), part);
}

static void assert_two_rejects(Fixture *fixture, const char *job) {
    g_auto(GStrv) lines =
        g_strsplit(process_output(exited(start_chunkline(fixture, "rejects", job), 0)), "\n", -1);
    assert_int_equal(g_strv_length(lines), 3);
    assert_contains(lines[0], "\"item\" : { \"_id\" : { \"$numberInt\" : \"3\" }");
    assert_contains(lines[1], "\"item\" : { \"_id\" : { \"$numberInt\" : \"6\" }");
}

static void mend_and_replay(Fixture *fixture, const char *job) {
    db_do(fixture->db, "{'collMod': '%s', 'validator': {}}", job);
    assert_event(exited(start_chunkline(fixture, "replay", job), 0), "replay.finished", "{'written': 2}");
}

static void resume(Fixture *fixture, const char *const *jobs) {
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (; *jobs; jobs++) {
        g_ptr_array_add(readers, start_chunkline(fixture, "run", job_named(fixture, *jobs)));
    }
    for (guint index = 0; index < readers->len; index++) {
        assert_event(exited(readers->pdata[index], 0), "job.started", "{'resumed': true}");
    }
}

// The outcome has the instances' ids, the counts, and the targets with their derived `_id`s.
static void assert_finished_as_by(Fixture *fixture, const char *release) {
    g_autoptr(GPtrArray) outcome = snapshot_take_outcome(fixture);
    g_autoptr(GPtrArray) expected = stored_lines(fixture, release, "finished");
    assert_same_lines(outcome, expected);
    assert_tidy(fixture);
    assert_int_equal(db_count(fixture->repository, "rejects", "{}"), 0);
}

static void finish_jobs_of_format_1(Fixture *fixture, int64_t stored_format) {
    assert_contains(process_output(exited(start_chunkline(fixture, "status"), 0)), "chained");
    assert_status(fixture, "bound", "COMPLETED_WITH_SKIPS");
    assert_status(fixture, "remote", "2024-03-02");
    for (const char *const *job = WORDS("skipped", "bound"); *job; job++) {
        assert_two_rejects(fixture, *job);
        run_job(fixture, job_named(fixture, *job), 4);
        mend_and_replay(fixture, *job);
    }
    assert_format(fixture, stored_format);
    resume(fixture,
           WORDS("inserted", "updated", "remote", "folded", "merged", "rebuilt", "scoped", "chained"));
    assert_format(fixture, REPOSITORY_FORMAT);
    assert_int_equal(db_count(fixture->db, "updated", "{'$expr': {'$eq': ['$n', {'$add': ['$_id', 100]}]}}"),
                     ITEMS);
}

static void finish_jobs_of_format_2(Fixture *fixture) {
    assert_status(fixture, "paused", "Check 6 rows");
    assert_two_rejects(fixture, "paused");
    exited(start_chunkline(fixture, "approve", "paused"), 0);
    resume(fixture, WORDS("paused", "late", "imported", "exported"));
    mend_and_replay(fixture, "paused");
    // The replayed items have seen `ctx.job` too.
    assert_int_equal(db_count(fixture->db, "paused", "{'rate': {'$numberDecimal': '1.50'}}"), ITEMS);
    assert_int_equal(db_count(fixture->db, "late", "{'start': 1}"), ITEMS);
}

static void what_0_1_0_has_left_is_finished(Fixture *fixture) {
    restore(fixture, "0.1.0");
    finish_jobs_of_format_1(fixture, 1);
    assert_finished_as_by(fixture, "0.1.0");
}

static void what_0_2_0_has_left_is_finished(Fixture *fixture) {
    restore(fixture, "0.2.0");
    finish_jobs_of_format_1(fixture, 2);
    finish_jobs_of_format_2(fixture);
    assert_finished_as_by(fixture, "0.2.0");
}

static void what_0_3_0_has_left_is_finished(Fixture *fixture) {
    restore(fixture, "0.3.0");
    finish_jobs_of_format_1(fixture, 3);
    finish_jobs_of_format_2(fixture);
    assert_int_equal(db_count(fixture->repository, "receipts", "{'shares': {'$size': 2}}"), 1);
    resume(fixture, WORDS("bundled"));
    assert_finished_as_by(fixture, "0.3.0");
}

static void mark_as_newer(mongoc_database_t *repository) {
    db_do(repository,
          "{'update': 'format', 'updates': [{'q': {'_id': 'format'}, 'u': {'version': %" PRId64
          "}, 'upsert': true}]}",
          REPOSITORY_FORMAT + 1);
}

static void assert_refused(Fixture *fixture, Process *process) {
    assert_usage_error(process, fixture_text(fixture, "has format %" PRId64, REPOSITORY_FORMAT + 1));
}

// An unfinished instance with a reject and a staging collection, which each command would have work with.
static const char *fail_midway(Fixture *fixture, const char *write) {
    snapshot_adopt_names(fixture);
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 'two'}, {'_id': 'three'}");
    const char *job = COPY_JOB(fixture, .process = "{$set: {half: {$divide: [$_id, 2]}}}", .write = write,
                               .chunk_size = 1, .skip_limit = 1);
    run_job(fixture, job, 1);
    return job;
}

static void assert_runs_refused(Fixture *fixture, const char *job) {
    assert_refused(fixture, start_chunkline(fixture, "run", job));
    assert_refused(fixture, start_chunkline(fixture, "run", job, "--again"));
    assert_refused(fixture, start_reader(fixture, job));
    for (const char *const *command = WORDS("rejects", "report", "replay", "abandon"); *command; command++) {
        assert_refused(fixture, start_chunkline(fixture, *command, "copying"));
    }
}

static void a_newer_repository_is_refused_and_left_untouched(Fixture *fixture) {
    const char *job = fail_midway(fixture, "mode: rebuild");
    mark_as_newer(fixture->repository);
    g_autoptr(GPtrArray) before = snapshot_take(fixture);
    assert_runs_refused(fixture, job);
    assert_refused(fixture, start_chunkline(fixture, "status"));
    for (const char *const *command = WORDS("status", "stop", "approve"); *command; command++) {
        assert_refused(fixture, start_chunkline(fixture, *command, "copying"));
    }
    g_autoptr(GPtrArray) after = snapshot_take(fixture);
    assert_same_lines(after, before);
}

static GPtrArray *take_both_clusters(Fixture *fixture, mongoc_database_t *data, mongoc_database_t *records) {
    GPtrArray *lines = snapshot_take(fixture);
    snapshot_add_database(lines, data);
    snapshot_add_database(lines, records);
    return lines;
}

static void so_are_newer_records_on_a_targets_cluster(Fixture *fixture) {
    const char *uri = fixture_mongod(fixture, (MongodOptions){})->uri;
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_FAR=%s", uri);
    const char *job = fail_midway(fixture, "mode: rebuild, connection: far");
    g_autoptr(mongoc_client_t) client = db_connect(uri);
    g_autoptr(mongoc_database_t) data = mongoc_client_get_database(client, fixture->db_name);
    g_autoptr(mongoc_database_t) records =
        mongoc_client_get_database(client, mongoc_database_get_name(fixture->repository));
    assert_int_equal(collection_count(data, "^chunkline_staging"), 1);
    mark_as_newer(records);
    g_autoptr(GPtrArray) before = take_both_clusters(fixture, data, records);
    assert_runs_refused(fixture, job);
    const char *other = fixture_file(fixture, "other.yaml",
                                     "job: other\nsteps:\n- {name: copy, read: {collection: @db.source}, "
                                     "write: {collection: @db.other, connection: far}}\n");
    assert_refused(fixture, start_chunkline(fixture, "run", other));
    g_autoptr(GPtrArray) after = take_both_clusters(fixture, data, records);
    assert_same_lines(after, before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(what_0_1_0_has_left_is_finished),
        END_TO_END(what_0_2_0_has_left_is_finished),
        END_TO_END(what_0_3_0_has_left_is_finished),
        END_TO_END(a_newer_repository_is_refused_and_left_untouched),
        END_TO_END(so_are_newer_records_on_a_targets_cluster),
    };
    return RUN_END_TO_END(tests);
}
