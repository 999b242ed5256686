// What is refused before anything is written, and what may change between the runs of an instance.
#include "tests/support/copying.h"

static void a_changed_step_is_refused_but_a_changed_chunk_size_resumes(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}, {'_id': 3}");
    db_do(fixture->db, "{'create': 'target', 'validator': {'_id': {'$ne': 3}}}");
    run_job(fixture, COPY_JOB(fixture, .chunk_size = 1), 1);
    db_do(fixture->db, "{'collMod': 'target', 'validator': {}}");
    const struct {
        Copy copy;
        const char *complaint;
    } changes[] = {{{.read = "filter: {_id: 3}"}, "the filter has changed"},
                   {{.process = "{$set: {n: 1}}"}, "the pipeline has changed"},
                   {{.source = "@db.other"}, "the source has changed"},
                   {{.target = "@db.other"}, "the target has changed"},
                   {{.write = "mode: upsert"}, "the mode has changed"},
                   {{.name = "renamed"}, "the step `copy`, which the job no longer has"}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        Process *refused = start_reader(fixture, copy_job(fixture, changes[i].copy));
        assert_usage_error(assert_usage_error(refused, changes[i].complaint), "--again");
    }
    assert_int_equal(db_count(fixture->repository, "executions", "{}"), 1);
    assert_int_equal(collection_count(fixture->db, "other"), 0);

    assert_completed(run_job(fixture, COPY_JOB(fixture, .write = "mode: insert", .chunk_size = 50), 0), 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void a_target_that_was_dropped_between_runs_is_refused(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    db_insert(fixture->db, "target", "{'_id': 2}");
    const char *job = COPY_JOB(fixture, .chunk_size = 1);
    run_job(fixture, job, 1);
    db_do(fixture->db, "{'drop': 'target'}");
    assert_usage_error(start_reader(fixture, job), "not the collection that this instance started with");
    assert_completed(run_job_again(fixture, job, 0), 2, 0);
}

static const char *job_with_parameters(Fixture *fixture, const char *name) {
    return fixture_file(fixture, name,
                        "job: daily\n"
                        "params: {day: {type: int}, by: {default: cron, identifying: false}}\n"
                        "steps:\n"
                        "  - name: copy\n"
                        "    read: {collection: @db.source, filter: {_id: \"${params.day}\"}}\n"
                        "    process: [$set: {by: \"${params.by}\"}]\n"
                        "    write: {collection: @db.target}\n");
}

static void a_completed_instance_is_not_run_twice(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    const char *job = job_with_parameters(fixture, "daily.yaml");
    assert_completed(start_chunkline(fixture, "run", job, "day=1", "by=$_id"), 1, 0);
    Process *repeat = exited(start_reader(fixture, job, "CHUNKLINE_PARAM_DAY=01"), 4);
    assert_contains(event_text(repeat, "job.refused", "message"), "--again");
    assert_completed(start_chunkline(fixture, "run", job, "day=2"), 1, 0);
    assert_holds(fixture->db, "target", "{'_id': 1, 'by': '$_id'}, {'_id': 2, 'by': 'cron'}");
}

static void steps_run_in_order_and_resume_at_the_one_that_failed(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    db_do(fixture->db, "{'create': 'second', 'validator': {'_id': 0}}");
    const char *job = fixture_file(
        fixture, "job.yaml",
        "job: chain\n"
        "steps:\n"
        "  - {name: one, read: {collection: @db.source}, process: [$set: {a: 1}], write: {collection: "
        "@db.first}}\n"
        "  - {name: two, read: {collection: @db.first}, process: [$set: {b: 2}], write: {collection: "
        "@db.second}}\n"
        "  - {name: back, read: {collection: @db.second}, write: {collection: @db.source, mode: rebuild}}\n");
    exited(start_chunkline(fixture, "check", job), 0);
    assert_event(run_job(fixture, job, 1), "step.finished", "{'step': 'two', 'status': 'FAILED'}");
    assert_holds(fixture->db, "source", "{'_id': 1}, {'_id': 2}");

    db_do(fixture->db, "{'collMod': 'second', 'validator': {}}");
    Process *resumed = run_job(fixture, job, 0);
    assert_completed(resumed, 2, 0);
    assert_int_equal(event_count(resumed, "step.started"), 2);
    assert_holds(fixture->db, "source", "{'_id': 1, 'a': 1, 'b': 2}, {'_id': 2, 'a': 1, 'b': 2}");
}

static void a_mistake_in_a_later_step_is_refused_before_the_first_runs(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    const char *job =
        fixture_file(fixture, "job.yaml",
                     "job: pair\n"
                     "steps:\n"
                     "  - {name: one, read: {collection: @db.source}, write: {collection: @db.first}}\n"
                     "  - name: two\n"
                     "    read: {collection: @db.source, filter: {n: {$above: 1}}}\n"
                     "    write: {collection: @db.second}\n");
    assert_run_refused(fixture, job, "job.yaml:5:");
    assert_int_equal(collection_count(fixture->db, ""), 1);
}

static void the_database_of_the_repository_is_no_target(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    const char *job = COPY_JOB(fixture, .target = "@db_repository.instances", .write = "mode: rebuild");
    assert_run_refused(fixture, job, "job.yaml:6:");
    assert_usage_error(start_chunkline(fixture, "check", job, "--offline"), "CHUNKLINE_REPOSITORY");
    // Receipts lie in a database of that name on every cluster that is written to.
    fixture_set(fixture, "CHUNKLINE_MONGO_URI_OTHER=%s", db_test_uri());
    assert_run_refused(fixture,
                       COPY_JOB(fixture, .target = "@db_REPOSITORY.mine", .write = "connection: other"),
                       "CHUNKLINE_REPOSITORY");
}

static void a_bad_variable_is_refused_by_name(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    const char *job = COPY_JOB(fixture);
    const char *const *settings = WORDS(
        "CHUNKLINE_MONGO_URI=127.0.0.1", "CHUNKLINE_MONGO_URI=", "CHUNKLINE_MONGO_URI_UNUSED=nonsense",
        "CHUNKLINE_REPOSITORY=a.b", "CHUNKLINE_REPOSITORY=Admin", "CHUNKLINE_BROKER=127.0.0.1:5555",
        "CHUNKLINE_BROKER=tcp://127.0.0.1:70000", "CHUNKLINE_SECRET=short",
        "CHUNKLINE_SECRET=padded            ", "CHUNKLINE_THREADS=0", "CHUNKLINE_LEASE_SECONDS=10s",
        "CHUNKLINE_MEMORY_MB=1", "CHUNKLINE_LOG_FORMAT=xml", "CHUNKLINE_LOG_LEVEL=loud", "CHUNKLINE_JOB=");
    for (; *settings; settings++) {
        assert_usage_error(start_reader(fixture, job, *settings),
                           fixture_text(fixture, "%.*s ", (int)strcspn(*settings, "="), *settings));
    }
    assert_usage_error(start_worker(fixture, "CHUNKLINE_THREADS=many"), "CHUNKLINE_THREADS");
    assert_usage_error(start_broker(fixture, "CHUNKLINE_LEASE_SECONDS=-1"), "CHUNKLINE_LEASE_SECONDS");
    assert_int_equal(collection_count(fixture->repository, ""), 0);
}

static void a_bad_job_file_or_parameter_is_refused_with_its_place(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_run_refused(fixture, fixture_text(fixture, "%s/absent.yaml", fixture->folder), "absent.yaml");
    assert_run_refused(fixture, COPY_JOB(fixture, .read = "filter: {"), "job.yaml:");
    assert_run_refused(fixture, COPY_JOB(fixture, .process = "{$sett: {a: 1}}"), "job.yaml:5:");
    assert_run_refused(fixture, COPY_JOB(fixture, .write = "mdoe: upsert"), "`mode`");
    assert_run_refused(fixture, COPY_JOB(fixture, .target = "@db.source"), "own source");
    const char *job = job_with_parameters(fixture, "daily.yaml");
    assert_usage_error(start_chunkline(fixture, "run", job, "day=monday"), "`day`");
    assert_usage_error(start_chunkline(fixture, "run", job, "day=1", "dya=1"), "`dya`");
    assert_run_refused(fixture, job, "`day`");
    assert_int_equal(collection_count(fixture->db, ""), 1);
}

static void an_unknown_variable_only_gets_a_warning(Fixture *fixture) {
    Process *worker = start_worker(fixture, "CHUNKLINE_THREDS=2");
    event_await(worker, "worker.started");
    assert_event(
        worker, "setting.unknown",
        "{'level': 'warn', "
        "'message': 'CHUNKLINE_THREDS is ignored; the nearest known variable is CHUNKLINE_THREADS'}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_changed_step_is_refused_but_a_changed_chunk_size_resumes),
        END_TO_END(a_target_that_was_dropped_between_runs_is_refused),
        END_TO_END(a_completed_instance_is_not_run_twice),
        END_TO_END(steps_run_in_order_and_resume_at_the_one_that_failed),
        END_TO_END(a_mistake_in_a_later_step_is_refused_before_the_first_runs),
        END_TO_END(the_database_of_the_repository_is_no_target),
        END_TO_END(a_bad_variable_is_refused_by_name),
        END_TO_END(a_bad_job_file_or_parameter_is_refused_with_its_place),
        END_TO_END(an_unknown_variable_only_gets_a_warning),
    };
    return RUN_END_TO_END(tests);
}
