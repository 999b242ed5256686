// The roles of docs/deployments.md on a sharded cluster. They are the cluster's, so there is one test.
#include "tests/support/roles.h"
#include "tests/support/shards.h"

static const char SHARD_KEYS[] = "{'db': 'config', 'collection': 'collections'}";

static void assert_only_a_sharded_target_needs_the_shard_keys(const Guarded *guarded, const char *job) {
    Fixture *fixture = guarded->fixture;
    guarded_set_privilege(guarded, "chunklineReader", SHARD_KEYS, "find", false);
    assert_null(guarded_run_job(guarded));
    shard_by_range(fixture, "target", "k", "2");
    Process *denied = start_reader(fixture, job, guarded->reader);
    assert_fails(assert_fails(denied, "cannot look up the shard key"), "docs/deployments.md");
    guarded_set_privilege(guarded, "chunklineReader", SHARD_KEYS, "find", true);
}

// Well short of the minute after which the shards themselves would end the transaction.
static void assert_a_frozen_worker_of_another_user_holds_nobody_up(const Guarded *guarded, const char *job) {
    Fixture *fixture = guarded->fixture;
    Process *reader = start_reader(fixture, job, guarded->reader);
    await_frozen(start_faulty_worker(
        fixture, WORDS(guarded->worker, SHORT_LEASE, "FAULT=freeze-after-write", "FAULTY_WRITE=1")));
    start_worker(fixture, guarded->reader);
    assert_int_equal(process_wait_within(reader, 30), 0);
    assert_completed(reader, 3, 0);
    assert_same_documents(fixture->db, "target", fixture->db, "source");
}

static void the_roles_suffice_through_a_router(Fixture *fixture) {
    g_auto(Guarded) guarded = guarded_start_at(fixture, db_test_uri());
    const char *job = fixture_file(fixture, "copy.yaml",
                                   "job: copy\nsteps: [{name: copy, read: {collection: @db.source}, write: "
                                   "{collection: @db.target}}]\n");
    assert_only_a_sharded_target_needs_the_shard_keys(&guarded, job);
    assert_a_frozen_worker_of_another_user_holds_nobody_up(&guarded, job);
    assert_exits(fixture_start(fixture, WORDS("chunkline", "check", job), WORDS(guarded.viewer)), 0);
    assert_null(guarded_run_commands(&guarded));
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(the_roles_suffice_through_a_router)};
    return cmocka_run_group_tests(tests, shards_start_guarded, shards_stop);
}
