// A partitioned step's life, as its events tell it.
#include "tests/support/tally.h"

static const char OLD[] = "{'_id': 'old'}";
// One process has all the events, and one partition runs at a time.
static const Tally TALLY = {.partition = "by: day, handler: local, grid: 1",
                            .process = "{'$group': {'_id': {'$year': '$due'}, 'n': {'$sum': 1}}}"};

// Three days of one item each.
static const char *prepare(Fixture *fixture) {
    documents_generate(fixture->db, "source", 3,
                       "'at': {'$toDate': {'$multiply': ['$_id', 86400000.0]}}, 'due': '$$NOW'");
    db_do(fixture->db, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}");
    db_insert(fixture->db, "target", "%s", OLD);
    return tally_job(fixture, TALLY);
}

static void assert_life(Process *reader, const char *expected) {
    g_autoptr(GPtrArray) events = events_named(reader, nullptr);
    g_autoptr(GString) calls = g_string_new(nullptr);
    for (guint index = 0; index < events->len; index++) {
        Value event = value_of_bson(events->pdata[index]);
        const char *name = value_text(value_field(event, "event"));
        const char *outcome = value_text(value_field(event, "outcome"));
        if (g_str_has_prefix(name, "reducer.") || strcmp(name, "partition.planned") == 0) {
            g_string_append_printf(calls, "%s %s", strchr(name, '.') + 1, outcome ? outcome : "");
        }
    }
    assert_string_equal(calls->str, expected);
}

static void a_step_that_succeeds_commits(Fixture *fixture) {
    Process *reader = start_chunkline(fixture, "run", prepare(fixture));
    assert_tallied(fixture, TALLY, reader);
    assert_life(reader, "begin planned collect analyze collect analyze collect analyze "
                        "before_completion commit after_completion COMMIT");
}

static void a_failed_partition_rolls_back_and_the_restart_keeps_the_finished(Fixture *fixture) {
    const char *job = prepare(fixture);
    mend_document(fixture->db, "source", 2, "'due': 'never'");
    Process *failed = assert_fails(start_chunkline(fixture, "run", job), "the item with _id 2");
    assert_life(failed, "begin planned collect analyze collect analyze rollback after_completion ROLLBACK");
    assert_event(failed, "step.finished", "{'read': 2, 'written': 0}");
    assert_holds(fixture->db, "target", OLD);

    mend_document(fixture->db, "source", 2, "'due': {'$date': '2001-01-01T00:00:00Z'}");
    Process *resumed = start_chunkline(fixture, "run", job);
    assert_tallied(fixture, TALLY, resumed);
    assert_life(resumed, "begin collect analyze before_completion commit after_completion COMMIT");
}

static void a_failure_in_planning_rolls_back_and_the_restart_plans_again(Fixture *fixture) {
    const char *job = prepare(fixture);
    fail_point_set(fixture, "'alwaysOn'",
                   "'failCommands': ['find', 'aggregate'], 'namespace': '@db.source', 'errorCode': 8");
    Process *failed = assert_fails(start_chunkline(fixture, "run", job), "cannot plan the partitions");
    fail_point_clear(fixture);
    assert_life(failed, "begin rollback after_completion ROLLBACK");
    assert_holds(fixture->db, "target", OLD);
    assert_tallied(fixture, TALLY, start_chunkline(fixture, "run", job));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_step_that_succeeds_commits),
        END_TO_END(a_failed_partition_rolls_back_and_the_restart_keeps_the_finished),
        END_TO_END(a_failure_in_planning_rolls_back_and_the_restart_plans_again),
    };
    return RUN_END_TO_END(tests);
}
