// The roles that docs/deployments.md defines.
#include "tests/support/roles.h"

static void the_roles_suffice_for_every_step_and_command(Fixture *fixture) {
    g_auto(Guarded) guarded = guarded_start(fixture);
    assert_null(guarded_run_job(&guarded));
    assert_holds(guarded.db, "live",
                 "{'_id': 1, 'k': 1, 'found': [{'_id': 1, 'k': 1}]}, {'_id': 2, 'k': 1, 'found': [{'_id': 1, "
                 "'k': 1}]}");
    assert_holds(guarded.db, "imported", "{'_id': 1, 'n': 2}, {'_id': 2, 'n': 1}");
    assert_holds(guarded.db, "scoped", "{'_id': 1, 'k': 1}, {'_id': 2, 'k': 1}");
    assert_null(guarded_run_commands(&guarded));
    assert_int_equal(db_count(guarded.db, "live", "{'_id': 3}"), 1);
}

static void a_denial_names_the_command_but_no_item_and_the_job_resumes(Fixture *fixture) {
    g_auto(Guarded) guarded = guarded_start(fixture);
    db_insert(guarded.db, "source", "{'_id': 1, 'memo': 'confidential'}");
    const char *resource = fixture_text(fixture, "{'db': '@db', 'collection': ''}");
    db_do(guarded.db, "{'create': 'target'}");
    guarded_set_privilege(&guarded, "chunklineWorker", resource, "insert", false);
    start_worker(fixture, guarded.worker);
    const char *job = COPY_JOB(fixture, .skip_limit = 1);
    Process *reader = assert_fails(
        start_reader(fixture, job, guarded.reader),
        fixture_text(fixture, "not authorized on @db to execute command { insert: \"target\" }"));
    assert_contains(event_text(reader, "job.finished", "error"), "docs/deployments.md");
    assert_null(strstr(process_log(reader), "confidential"));
    guarded_set_privilege(&guarded, "chunklineWorker", resource, "insert", true);
    assert_completed(start_reader(fixture, job, guarded.reader), 1, 0);

    assert_fails(start_reader(fixture, COPY_JOB(fixture, .name = "other"), "CHUNKLINE_REPOSITORY=elsewhere",
                              guarded.viewer),
                 "not authorized on elsewhere");
}

static Process *freeze_a_worker(const Guarded *guarded, const char *job) {
    Fixture *fixture = guarded->fixture;
    documents_generate(guarded->db, "source", 4, "'n': 1");
    Process *reader = start_reader(fixture, job, guarded->reader, SHORT_LEASE);
    await_frozen(
        start_faulty_worker(fixture, WORDS(guarded->worker, SHORT_LEASE, "FAULT=freeze-after-write")));
    return reader;
}

// The next worker is of another user, so it takes the privilege to kill the session. It is granted late, but
// well short of the minute after which the server itself would end the transaction.
static void a_worker_of_another_user_ends_a_frozen_transaction(Fixture *fixture) {
    g_auto(Guarded) guarded = guarded_start(fixture);
    Process *reader = freeze_a_worker(&guarded, COPY_JOB(fixture, .chunk_size = 1));
    guarded_set_privilege(&guarded, "chunklineWorker", "{'cluster': true}", "killAnySession", false);
    Process *worker = start_worker(fixture, guarded.reader);
    event_await(worker, "database.unprivileged");
    guarded_set_privilege(&guarded, "chunklineWorker", "{'cluster': true}", "killAnySession", true);
    assert_int_equal(process_wait_within(reader, 30), 0);
    assert_completed(reader, 4, 0);
    assert_same_documents(guarded.db, "target", guarded.db, "source");
}

static void one_user_needs_no_privilege_to_end_its_own_transaction(Fixture *fixture) {
    g_auto(Guarded) guarded = guarded_start(fixture);
    guarded_set_privilege(&guarded, "chunklineWorker", "{'cluster': true}", "killAnySession", false);
    Process *reader = freeze_a_worker(&guarded, COPY_JOB(fixture, .chunk_size = 1));
    Process *worker = start_worker(fixture, guarded.worker);
    assert_int_equal(process_wait_within(reader, 30), 0);
    assert_int_equal(event_count(worker, "database.unprivileged"), 0);
    assert_same_documents(guarded.db, "target", guarded.db, "source");
}

static void a_reader_that_takes_over_ends_a_frozen_workers_transaction(Fixture *fixture) {
    g_auto(Guarded) guarded = guarded_start(fixture);
    const char *job = COPY_JOB(fixture, .chunk_size = 1);
    process_stop(freeze_a_worker(&guarded, job), SIGKILL);
    start_worker(fixture, guarded.worker);
    Process *reader = start_reader(fixture, job, guarded.reader);
    assert_int_equal(process_wait_within(reader, 30), 0);
    assert_completed(reader, 4, 0);
    assert_same_documents(guarded.db, "target", guarded.db, "source");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_roles_suffice_for_every_step_and_command),
        END_TO_END(a_denial_names_the_command_but_no_item_and_the_job_resumes),
        END_TO_END(a_worker_of_another_user_ends_a_frozen_transaction),
        END_TO_END(one_user_needs_no_privilege_to_end_its_own_transaction),
        END_TO_END(a_reader_that_takes_over_ends_a_frozen_workers_transaction),
    };
    return RUN_END_TO_END(tests);
}
