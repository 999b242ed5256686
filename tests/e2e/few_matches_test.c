// For a filter that has no index and matches little, the server reads the source in its natural order.
#include "tests/support/partitioned.h"
#include "tests/support/trial.h"

constexpr int ITEMS = 50'000;
constexpr int MATCHES = ITEMS / 100;
static const char FEW[] = "filter: {rest: 7}";

static int64_t keys_examined(Fixture *fixture, const char *read) {
    profile_start(fixture);
    RUN_AFRESH(fixture, .read = read);
    return profile_sum(fixture, "chunkline-reader", "source", "keysExamined");
}

static void resume_midway(Fixture *fixture) {
    db_do(fixture->db, "{'drop': 'target'}");
    const char *job = COPY_JOB(fixture, .read = FEW, .chunk_size = MATCHES / 10);
    fixture_set(fixture, SHORT_LEASE);
    hold_command(fixture, "chunkline-worker", "insert", 3);
    Process *run = start_chunkline(fixture, "run", job, "--again");
    WAIT_UNTIL(db_count(fixture->db, "target", "{}") > 0);
    process_stop(run, SIGKILL);
    fail_point_clear(fixture);
    fixture_set(fixture, "CHUNKLINE_LEASE_SECONDS");
    assert_completed(run_job(fixture, job, 0), MATCHES, 0);
    assert_equals_pipeline(fixture->db, "target", "source", "{'$match': {'rest': 7}}");
}

static void only_few_matches_with_no_index_are_sorted(Fixture *fixture) {
    source_generate(fixture, 0, ITEMS, "'rest': {'$mod': ['$n', 100]}");
    assert_int_equal(keys_examined(fixture, FEW), 0);
    assert_equals_pipeline(fixture->db, "target", "source", "{'$match': {'rest': 7}}");
    assert_contains(
        process_output(exited(start_chunkline(fixture, "check", COPY_JOB(fixture, .read = FEW)), 0)),
        "sorts the few matches");
    assert_true(keys_examined(fixture, "filter: {rest: {$lt: 20}}") >= ITEMS);
    resume_midway(fixture);
    source_index(fixture, "'rest': 1", "");
    assert_in_range(keys_examined(fixture, FEW), MATCHES, 2 * MATCHES);
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(only_few_matches_with_no_index_are_sorted)};
    return RUN_END_TO_END(tests);
}
