// The operator's commands other than `run`, and the options that every program has.
#include "tests/support/copying.h"

#define OUTPUT_OF(fixture, ...) process_output(exited(start_chunkline(fixture, __VA_ARGS__), 0))

static void check_prints_the_plan_and_writes_nothing(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 100});
    const char *plan =
        OUTPUT_OF(fixture, "check", COPY_JOB(fixture, .process = "{$unset: memo}", .write = "mode: rebuild"));
    assert_string_equal(plan, fixture_text(fixture, "job copying\n\n"
                                                    "step copy\n"
                                                    "  read       @db.source\n"
                                                    "  process    { \"$unset\" : \"memo\" }\n"
                                                    "  rebuild    @db.target\n"
                                                    "  items      about 100, 19.6 kB\n"
                                                    "  index      _id_\n"
                                                    "  write path plain inserts into a staging collection, "
                                                    "side by side\n"));
    assert_int_equal(collection_count(fixture->db, ""), 1);
    assert_int_equal(collection_count(fixture->repository, ""), 0);
}

static void check_gives_an_upper_size_for_a_filter_that_cannot_be_sampled(Fixture *fixture) {
    ledger_generate(fixture->db, "source", (LedgerShape){.entries = 100});
    db_do(fixture->db,
          "{'createIndexes': 'source', 'indexes': [{'key': {'kind': 'text'}, 'name': 'words'}]}");
    const char *plan =
        OUTPUT_OF(fixture, "check", COPY_JOB(fixture, .read = "filter: {$text: {$search: debit}}"));
    assert_contains(plan, "  items      up to 100, ");
    assert_contains(plan, "  index      words");
    assert_contains(OUTPUT_OF(fixture, "preview", fixture_text(fixture, "%s/job.yaml", fixture->folder)),
                    "  total      5 inserted\n");
}

static void check_finds_what_a_run_would_unless_it_is_offline(Fixture *fixture) {
    const char *job = COPY_JOB(fixture, .write = "mode: upsert, key: [code]");
    assert_contains(process_log(exited(start_chunkline(fixture, "check", job), 1)), "does not exist");
    db_insert(fixture->db, "source", "{'_id': 1}");
    assert_usage_error(start_chunkline(fixture, "check", job), "needs a unique index");
    assert_contains(OUTPUT_OF(fixture, "check", job, "--offline"), "  key        code\n");
}

// Each field of `expected` is a dotted path into the output, through arrays too.
static void assert_json_has(const char *output, const char *expected) {
    bson_t *parsed = bson_new_from_json((const uint8_t *)output, -1, nullptr);
    assert_non_null(parsed);
    g_autoptr(bson_t) found = parsed;
    g_autoptr(bson_t) wanted = json("%s", expected);
    FOR_EACH_FIELD (field, value_of_bson(wanted)) {
        g_auto(GStrv) names = g_strsplit(field.name, ".", 0);
        Value value = value_of_bson(found);
        for (char **name = names; *name; name++) {
            value = value_field(value, *name);
        }
        if (!value_identical(value, field.value)) {
            fail_msg("expected %s: %s in %s", field.name, value_json(field.value), output);
        }
    }
}

static void status_of_an_unused_repository_is_empty(Fixture *fixture) {
    assert_string_equal(OUTPUT_OF(fixture, "status"), "No job has run yet.\n");
    assert_true(g_regex_match_simple("^\\[ *\\]$", OUTPUT_OF(fixture, "status", "--json"), 0, 0));
    assert_usage_error(start_chunkline(fixture, "status", "nightly"), "no instance or job `nightly`");
    assert_int_equal(collection_count(fixture->repository, ""), 0);
}

static void status_follows_an_instance_from_running_to_completed(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}, {'_id': 3, 'n': 2}");
    create_unique_index(fixture->db, "target", "'n': 1");
    const char *job = COPY_JOB(fixture, .write = "mode: upsert", .chunk_size = 1);
    Process *reader = start_reader(fixture, job);
    event_await(reader, "step.started");
    const char *instance = event_text(reader, "step.started", "instance");
    assert_json_has(OUTPUT_OF(fixture, "status", "--json"),
                    fixture_text(fixture, "{'0.instance': '%s', '0.status': 'RUNNING'}", instance));

    start_broker(fixture);
    start_worker(fixture);
    assert_exits(reader, 1);
    const char *details = OUTPUT_OF(fixture, "status", "copying");
    assert_contains(details, "copy  FAILED  read 2, written 2");
    assert_contains(details, "goes on from { \"id\" : 3 }");
    assert_contains(details, "E11000");

    mend_document(fixture->db, "source", 3, "'n': 3");
    assert_completed(start_reader(fixture, job), 3, 0);
    assert_true(g_regex_match_simple(
        fixture_text(fixture, "\\n%s +copying +COMPLETED +[-0-9]+ [:0-9]+ +3 +3\n", instance),
        OUTPUT_OF(fixture, "status"), 0, 0));

    run_job_again(fixture, job, 0);
    assert_json_has(OUTPUT_OF(fixture, "status", instance, "--json"),
                    "{'job': 'copying', 'status': 'COMPLETED', 'steps.0.counts.written': 3, "
                    "'executions.0.status': 'FAILED', 'executions.0.steps.0.counts.written': 2, "
                    "'executions.1.status': 'COMPLETED'}");
    assert_json_has(OUTPUT_OF(fixture, "status", "copying", "--json"), "{'steps.0.counts.unchanged': 3}");
}

// Its first step is a program that runs until the file `go` exists.
static const char *held_job(Fixture *fixture) {
    return fixture_file(
        fixture, "job.yaml",
        "job: held\nsteps:\n"
        "  - {name: hold, task: {exec: [sh, -c, 'echo up; until [ -f go ]; do sleep 0.01; done']}}\n"
        "  - {name: after, task: {exec: [sleep, 0.6]}}\n");
}

static void stop_lets_the_work_in_hand_finish_and_leaves_the_next_run_alone(Fixture *fixture) {
    const char *job = held_job(fixture);
    Process *reader = start_chunkline(fixture, "run", job);
    event_await(reader, "task.output");
    assert_exits(start_chunkline(fixture, "abandon", "held"), 5);
    assert_usage_error(start_chunkline(fixture, "stop", "hled"), "no instance or job `hled`");
    assert_contains(OUTPUT_OF(fixture, "stop", "held"), "will stop");
    event_await(reader, "job.stopping");
    fixture_file(fixture, "go", "now");
    assert_event(exited(reader, 3), "step.finished", "{'step': 'hold', 'status': 'COMPLETED'}");
    assert_contains(OUTPUT_OF(fixture, "stop", "held"), "Nothing to stop");
    // Its second step lasts longer than the reader's interval between two looks for orders.
    assert_int_equal(event_count(run_job(fixture, job, 0), "job.stopping"), 0);
    assert_exits(start_chunkline(fixture, "abandon", "held"), 4);
}

static void a_pause_holds_until_it_is_approved_and_status_tells_of_it(Fixture *fixture) {
    const char *job = fixture_file(fixture, "job.yaml",
                                   "job: review\nsteps:\n"
                                   "  - {name: note, task: {lua: 'function execute(ctx) ctx.job.sum = 7; "
                                   "ctx.step.mark = \"\\u{9b}2J\" end'}}\n"
                                   "  - {name: sign, pause: \"Check\\e[2J\\nthe sum\"}\n");
    run_job(fixture, job, 3);
    const char *status = OUTPUT_OF(fixture, "status", "review");
    assert_contains(status, "\n  context { \"sum\" : 7 }\n");
    assert_contains(status, "\n       context { \"mark\" : \"\\u009b2J\" }\n");
    assert_contains(status, "\n  sign  STOPPED (PAUSED)\n"
                            "    waits for `chunkline approve`: Check\\u001b[2J\\u000athe sum\n");
    assert_json_has(OUTPUT_OF(fixture, "status", "review", "--json"),
                    "{'steps.1.exit_status': 'PAUSED', 'executions.0.context.sum': 7, "
                    "'executions.0.steps.0.context.mark': '\\u009b2J'}");
    assert_contains(OUTPUT_OF(fixture, "approve", "review"),
                    ": Check\\u001b[2J\\u000athe sum\nThe same `run`");
    assert_contains(OUTPUT_OF(fixture, "approve", "review"), " already: ");
    run_job(fixture, job, 0);
    assert_contains(OUTPUT_OF(fixture, "status", "review"), "    approved by ");
    assert_exits(start_chunkline(fixture, "approve", "review"), 4);

    run_job_again(fixture, job, 3);
    OUTPUT_OF(fixture, "abandon", "review");
    assert_contains(process_log(exited(start_chunkline(fixture, "approve", "review"), 1)), "is abandoned");
}

static void abandon_clears_away_what_a_failed_rebuild_has_staged(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 0}");
    const char *job = COPY_JOB(fixture, .process = "{$set: {n: {$divide: [1, $n]}}}",
                               .write = "mode: rebuild", .chunk_size = 1);
    run_job(fixture, job, 1);
    assert_int_equal(collection_count(fixture->db, ""), 2);
    assert_contains(process_log(exited(start_chunkline(fixture, "approve", "copying"), 1)),
                    "no step that is paused");
    OUTPUT_OF(fixture, "abandon", "copying");
    assert_int_equal(collection_count(fixture->db, ""), 1);
    assert_int_equal(db_count(fixture->repository, "receipts", "{}"), 0);
    assert_json_has(OUTPUT_OF(fixture, "status", "copying", "--json"), "{'status': 'ABANDONED'}");
    OUTPUT_OF(fixture, "abandon", "copying");
    mend_document(fixture->db, "source", 2, "'n': 2");
    assert_event(run_job(fixture, job, 0), "job.started", "{'resumed': false}");
}

static void each_secret_is_new_even_while_the_environment_is_wrong(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_SECRET=short");
    const char *first = OUTPUT_OF(fixture, "secret");
    assert_true(g_regex_match_simple("^[0-9a-f]{64}\\n\\z", first, 0, 0));
    assert_string_not_equal(first, OUTPUT_OF(fixture, "secret"));
}

static void every_program_answers_help_and_version(Fixture *fixture) {
    fixture_set(fixture, "CHUNKLINE_BROKER=nonsense");
    const struct {
        const char *program;
        const char *variable;
    } programs[] = {{"chunkline", "CHUNKLINE_REPOSITORY"},
                    {"chunkline-reader", "CHUNKLINE_JOB"},
                    {"chunkline-worker", "CHUNKLINE_THREADS"},
                    {"chunkline-broker", "CHUNKLINE_SECRET"}};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        const char *program = programs[i].program;
        assert_contains(process_output(exited(fixture_start(fixture, WORDS(program, "--help"), WORDS()), 0)),
                        programs[i].variable);
        Process *version = exited(fixture_start(fixture, WORDS(program, "--version"), WORDS()), 0);
        assert_true(g_regex_match_simple(fixture_text(fixture, "^%s \\d+\\.\\d+\\.\\d+$", program),
                                         process_output(version), 0, 0));
        assert_exits(fixture_start(fixture, WORDS(program, "--verbose"), WORDS()), 2);
    }
}

static void a_slip_on_the_command_line_gets_a_hint(Fixture *fixture) {
    assert_contains(process_log(exited(start_chunkline(fixture, "stauts"), 2)), "`status`");
    assert_contains(process_log(exited(start_chunkline(fixture, "run"), 2)), "Usage: chunkline run JOB.yaml");
    assert_contains(process_log(exited(start_chunkline(fixture, "run", "job.yaml", "--agian"), 2)),
                    "[--again]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(check_prints_the_plan_and_writes_nothing),
        END_TO_END(check_gives_an_upper_size_for_a_filter_that_cannot_be_sampled),
        END_TO_END(check_finds_what_a_run_would_unless_it_is_offline),
        END_TO_END(status_of_an_unused_repository_is_empty),
        END_TO_END(status_follows_an_instance_from_running_to_completed),
        END_TO_END(stop_lets_the_work_in_hand_finish_and_leaves_the_next_run_alone),
        END_TO_END(a_pause_holds_until_it_is_approved_and_status_tells_of_it),
        END_TO_END(abandon_clears_away_what_a_failed_rebuild_has_staged),
        END_TO_END(each_secret_is_new_even_while_the_environment_is_wrong),
        END_TO_END(every_program_answers_help_and_version),
        END_TO_END(a_slip_on_the_command_line_gets_a_hint),
    };
    return RUN_END_TO_END(tests);
}
