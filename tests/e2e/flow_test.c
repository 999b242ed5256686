// Whole jobs: routes, branches, pauses, listeners and contexts, and what a restart makes of them.
#include "tests/support/fixture.h"

// A task that adds a document to `trace` each time that it runs, and has further keys.
#define TRACED(name, more)                                                                                   \
    "{name: " name ", task: {database: @db, command: {insert: trace, documents: [{step: " name "}]}}" more "}"

// A task that fails until the file `go` exists.
#define GATE(name, more) "{name: " name ", task: {exec: [test, -e, go]}" more "}"

#define COPY "read: {collection: @db.source}, write: {collection: @db.target}"

static const char *job_of(Fixture *fixture, const char *steps) {
    return fixture_file(fixture, "job.yaml", "job: flow\nsteps: [%s]\n", steps);
}

static Process *run(Fixture *fixture, const char *job, int exit_code) {
    Process *process = start_chunkline(fixture, "run", job);
    assert_exits(process, exit_code);
    return process;
}

static void open_gate(Fixture *fixture) {
    fixture_file(fixture, "go", "%s", "");
}

static int64_t runs_of(Fixture *fixture, const char *step) {
    return db_count(fixture->db, "trace", "{'step': '%s'}", step);
}

static void fill_source(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}, {'_id': 3, 'n': 3}");
}

static void a_killed_flow_resumes_with_its_contexts_and_exit_statuses(Fixture *fixture) {
    fill_source(fixture);
    fixture_set(fixture, "CHUNKLINE_LEASE_SECONDS=1");
    const char *job = job_of(
        fixture,
        "{name: decide, next: {'S*': skipped, 'SOM?': wait}, task: {lua: 'function execute(ctx) "
        "ctx.job.least = (ctx.job.least or 1) + 1; ctx.job.text = \"$n\"; ctx.exit_status = \"SOME\" "
        "end'}}," TRACED(
            "skipped", "") ","
                           "{name: wait, task: {exec: [sh, -c, 'test -e go || exec sleep 600']}},"
                           "{name: copy, read: {collection: @db.source, filter: {n: {$gte: '${job.least}'}}},"
                           " process: [{$set: {text: '${job.text}'}}], write: {collection: @db.target}},"
                           "{name: note, task: {database: @db, command: {insert: notes, documents: [{n: "
                           "'${steps.copy.written}',"
                           " why: '${steps.decide.exit_status}'}]}}}");
    Process *first = start_chunkline(fixture, "run", job);
    event_await_count(first, "step.started", 2);
    process_stop(first, SIGKILL);
    open_gate(fixture);
    run(fixture, job, 0);
    assert_int_equal(runs_of(fixture, "skipped"), 0);
    assert_int_equal(db_count(fixture->db, "target", "{'text': '$n'}"), 2);
    assert_int_equal(db_count(fixture->db, "notes", "{'n': 2, 'why': 'SOME'}"), 1);
    assert_int_equal(db_count(fixture->repository, "executions", "{'context.least': 2}"), 1);
}

static void all_branches_finish_and_a_restart_runs_only_the_failed_one(Fixture *fixture) {
    const char *job = job_of(fixture, "{name: both, parallel: [[" GATE("gate", "") "], [" TRACED(
                                          "one", "") "," TRACED("two", "") "]]}," TRACED("last", ""));
    Process *first = run(fixture, job, 1);
    assert_event(first, "step.finished", "{'step': 'both', 'status': 'FAILED', 'written': 0}");
    assert_int_equal(runs_of(fixture, "two"), 1);
    assert_int_equal(runs_of(fixture, "last"), 0);
    open_gate(fixture);
    run(fixture, job, 0);
    assert_int_equal(db_count(fixture->db, "trace", "{}"), 3);
}

static void a_handled_failure_is_followed_again_and_the_job_completes(Fixture *fixture) {
    const char *job = job_of(fixture, GATE("load", ", next: {FAILED: undo, '*': end}") "," TRACED(
                                          "undo", ", next: stop") "," TRACED("last", ""));
    run(fixture, job, 3);
    assert_int_equal(runs_of(fixture, "last"), 0);
    open_gate(fixture);
    assert_event(run(fixture, job, 0), "job.finished", "{'status': 'COMPLETED'}");
    assert_int_equal(runs_of(fixture, "undo"), 1);
    assert_int_equal(runs_of(fixture, "last"), 1);
}

static void a_job_that_completes_clears_away_a_failed_rebuild(Fixture *fixture) {
    fill_source(fixture);
    run(fixture,
        job_of(
            fixture,
            "{name: load, next: {FAILED: end}, process: [{$set: {x: {$divide: [$n, {$subtract: "
            "[$n, 1]}]}}}], read: {collection: @db.source}, write: {collection: @db.target, mode: rebuild}}"),
        0);
    g_autoptr(bson_t) list =
        db_ask(fixture->db, "{'listCollections': 1, 'filter': {'name': {'$nin': ['source', 'target']}}}");
    assert_int_equal(db_count(fixture->repository, "steps", "{'status': 'FAILED', 'staged': true}"), 1);
    assert_true(value_empty(value_at_path(value_of_bson(list), "cursor.firstBatch")));
}

static void after_fail_a_restart_retries_the_handled_step(Fixture *fixture) {
    const char *job =
        job_of(fixture, "{name: both, next: {FAILED: undo, '*': last}, parallel: [[" GATE(
                            "load", "") "]]}," TRACED("undo", ", next: fail") "," TRACED("last", ""));
    run(fixture, job, 1);
    open_gate(fixture);
    run(fixture, job, 0);
    assert_int_equal(runs_of(fixture, "undo"), 1);
    assert_int_equal(runs_of(fixture, "last"), 1);
}

static void an_insert_does_not_resume_once_its_documents_were_removed(Fixture *fixture) {
    fill_source(fixture);
    const char *job = job_of(
        fixture, "{name: both, next: {FAILED: undo, '*': end}, parallel: [[{name: load, chunk_size: 1, "
                 "partition: {field: _id, by: key, count: 1, handler: local}, " COPY ", process: [{$set: {x: "
                 "{$divide: [1, {$subtract: [3, $n]}]}}}]}]]},"
                 "{name: undo, next: fail, task: {database: @db, command: {delete: target, deletes: [{q: {}, "
                 "limit: 0}]}}}");
    fixture_set(fixture, "CHUNKLINE_THREADS=1");
    run(fixture, job, 1);
    assert_contains(event_text(run(fixture, job, 1), "job.finished", "error"),
                    "after the compensation, so going on would leave some out; start afresh with --again");
}

static void a_pause_holds_until_it_is_approved(Fixture *fixture) {
    const char *job =
        job_of(fixture, "{name: both, parallel: [[{name: sign, pause: Look, start_limit: 1}], [" TRACED(
                            "beside", "") "]]}," TRACED("last", ""));
    Process *first = run(fixture, job, 3);
    assert_event(first, "job.finished", "{'status': 'STOPPED', 'exit_status': 'PAUSED'}");
    const char *instance = event_text(first, "job.finished", "instance");
    assert_contains(process_log(first), fixture_text(fixture, "chunkline approve %s", instance));
    run(fixture, job, 3);
    assert_int_equal(runs_of(fixture, "last"), 0);
    assert_exits(start_chunkline(fixture, "approve", "flow"), 0);
    run(fixture, job, 0);
    assert_int_equal(db_count(fixture->db, "trace", "{}"), 2);
}

static void a_failure_beside_a_stopped_branch_does_not_follow_next(Fixture *fixture) {
    const char *job = job_of(fixture, "{name: both, next: {FAILED: undo}, parallel: [[{name: sign, pause: "
                                      "Look}], [" GATE("gate", "") "]]}," TRACED("undo", ""));
    run(fixture, job, 1);
    assert_int_equal(runs_of(fixture, "undo"), 0);
}

static void next_does_not_handle_a_used_up_start_limit(Fixture *fixture) {
    const char *job = job_of(fixture, GATE("gate", ", start_limit: 2, next: {FAILED: stop, '*': end}"));
    run(fixture, job, 3);
    run(fixture, job, 3);
    open_gate(fixture);
    assert_contains(event_text(run(fixture, job, 1), "job.finished", "error"),
                    "job.yaml:2:52: the step `gate` has used up its `start_limit` of 2");
}

static void run_on_restart_runs_a_completed_step_afresh(Fixture *fixture) {
    fill_source(fixture);
    const char *job =
        job_of(fixture,
               "{name: both, parallel: [[{name: copy, run_on_restart: true, skip_limit: 1, process: [{$set: "
               "{x: {$divide: [1, {$subtract: [3, $n]}]}}}], read: {collection: @db.source}, write: "
               "{collection: @db.target, mode: rebuild}}], [" TRACED("once", "") "]]}," GATE("gate", ""));
    run(fixture, job, 1);
    db_do(fixture->db, "{'update': 'source', 'updates': [{'q': {'n': 3}, 'u': {'n': 4}}]}");
    open_gate(fixture);
    run(fixture, job, 0);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 3);
    assert_int_equal(runs_of(fixture, "once"), 1);
    assert_int_equal(db_count(fixture->repository, "steps", "{'starts': 2, 'counts.read': 3}"), 1);
    assert_int_equal(db_count(fixture->repository, "rejects", "{}"), 0);
    assert_int_equal(db_count(fixture->repository, "partitions", "{}"), 1);
}

static void a_failed_after_step_runs_again_without_the_work(Fixture *fixture) {
    fixture_file(fixture, "audit.lua",
                 "function before_job(ctx) ctx.job.runs = (ctx.job.runs or 0) + 1 end\n"
                 "function after_step(step, ctx)\n"
                 "  if ctx.job.runs == 1 then error('not yet') end\n"
                 "  ctx.exit_status = step.status .. '_' .. step.written\n"
                 "end\n"
                 "function after_job(job, ctx) ctx.job.last = job.status; ctx.exit_status = 'SEEN' end\n");
    const char *job = fixture_file(fixture, "job.yaml", "job: flow\nlisteners: [audit.lua]\nsteps: [%s]\n",
                                   TRACED("work", ", next: {COMPLETED_1: end}") "," TRACED("skipped", ""));
    assert_contains(event_text(run(fixture, job, 1), "job.finished", "error"), "not yet");
    assert_int_equal(db_count(fixture->repository, "instances", "{'context.last': 'FAILED'}"), 1);
    assert_event(run(fixture, job, 0), "job.finished", "{'status': 'COMPLETED', 'exit_status': 'SEEN'}");
    assert_int_equal(db_count(fixture->db, "trace", "{}"), 1);
}

static void a_listener_cannot_make_a_failed_step_succeed(Fixture *fixture) {
    fixture_file(fixture, "hide.lua", "function after_step(step, ctx) ctx.exit_status = 'COMPLETED' end");
    const char *job =
        job_of(fixture, GATE("gate", ", listeners: [hide.lua], next: last") "," TRACED("last", ""));
    run(fixture, job, 1);
    assert_int_equal(runs_of(fixture, "last"), 0);
}

static void values_are_bound_once_and_reused_by_a_restart_and_a_replay(Fixture *fixture) {
    fill_source(fixture);
    fixture_file(fixture, "count.lua", "function before_step(ctx) ctx.step.n = (ctx.step.n or 2) + 1 end");
    static const char STEP[] =
        "{name: copy, listeners: [count.lua], skip_limit: %d, " COPY ", process: [{$set: "
        "{bound: '${step.n}', x: {$divide: [1, {$subtract: [%d, $n]}]}}}]}";
    run(fixture, job_of(fixture, fixture_text(fixture, STEP, 0, 3)), 1);
    run(fixture, job_of(fixture, fixture_text(fixture, STEP, 1, 3)), 0);
    assert_exits(
        start_chunkline(fixture, "replay", "flow", job_of(fixture, fixture_text(fixture, STEP, 1, 9))), 0);
    assert_int_equal(db_count(fixture->db, "target", "{'bound': 3}"), 3);
}

static void a_missing_value_fails_the_step_with_its_line(Fixture *fixture) {
    const char *job = job_of(fixture, "{name: a, task: {lua: 'function execute() end'}},\n"
                                      "  {name: b, task: {exec: [echo, '${job.total}']}}");
    assert_contains(event_text(run(fixture, job, 1), "job.finished", "error"),
                    "job.yaml:3:34: `${job.total}` has no value");
}

static void an_index_that_an_earlier_task_creates_is_not_missed(Fixture *fixture) {
    fill_source(fixture);
    const char *job =
        job_of(fixture,
               "{name: index, task: {database: @db, command: {createIndexes: target, indexes: [{key: {n: 1}, "
               "name: n, unique: true}]}}}, {name: copy, read: {collection: @db.source}, write: {collection: "
               "@db.target, mode: upsert, key: [n]}}");
    assert_exits(start_chunkline(fixture, "check", job), 0);
    run(fixture, job, 0);
    assert_int_equal(db_count(fixture->db, "target", "{}"), 3);
}

static void an_empty_step_costs_four_writes_and_no_read(Fixture *fixture) {
    constexpr int STEPS = 10;
    g_autoptr(GString) steps = g_string_new("");
    for (int number = 0; number < STEPS; number++) {
        g_string_append_printf(steps, "{name: s%d, task: {lua: 'function execute() end'}},", number);
    }
    db_do(fixture->repository, "{'profile': 2}");
    run(fixture, job_of(fixture, steps->str), 0);
    db_do(fixture->repository, "{'profile': 0}");
    assert_int_equal(db_count(fixture->repository, "system.profile",
                              "{'ns': {'$regex': '[.]step'}, 'op': {'$in': ['insert', 'update', 'query']}}"),
                     4 * STEPS);
}

int main() {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_killed_flow_resumes_with_its_contexts_and_exit_statuses),
        END_TO_END(all_branches_finish_and_a_restart_runs_only_the_failed_one),
        END_TO_END(a_handled_failure_is_followed_again_and_the_job_completes),
        END_TO_END(a_job_that_completes_clears_away_a_failed_rebuild),
        END_TO_END(after_fail_a_restart_retries_the_handled_step),
        END_TO_END(an_insert_does_not_resume_once_its_documents_were_removed),
        END_TO_END(a_pause_holds_until_it_is_approved),
        END_TO_END(a_failure_beside_a_stopped_branch_does_not_follow_next),
        END_TO_END(next_does_not_handle_a_used_up_start_limit),
        END_TO_END(run_on_restart_runs_a_completed_step_afresh),
        END_TO_END(a_failed_after_step_runs_again_without_the_work),
        END_TO_END(a_listener_cannot_make_a_failed_step_succeed),
        END_TO_END(values_are_bound_once_and_reused_by_a_restart_and_a_replay),
        END_TO_END(a_missing_value_fails_the_step_with_its_line),
        END_TO_END(an_index_that_an_earlier_task_creates_is_not_missed),
        END_TO_END(an_empty_step_costs_four_writes_and_no_read),
    };
    return RUN_END_TO_END(tests);
}
