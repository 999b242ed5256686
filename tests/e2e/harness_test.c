// The support code's own promises, on which the other end-to-end tests rely.
#include "tests/support/fixture.h"

static Process *start_shell(Fixture *fixture, const char *script) {
    return fixture_start(fixture, WORDS("sh", "-c", script), WORDS("LOCAL=here"));
}

static void a_process_sees_only_the_settings_of_its_test(Fixture *fixture) {
    g_setenv("CHUNKLINE_THREADS", "7", true);
    fixture_set(fixture, "LOCAL=overridden");
    fixture_set(fixture, "CHUNKLINE_MONGO_URI");
    Process *shell = start_shell(
        fixture, "echo $CHUNKLINE_THREADS$CHUNKLINE_MONGO_URI$CHUNKLINE_REPOSITORY $LOCAL $TMPDIR; exit 3");
    assert_exits(shell, 3);
    assert_string_equal(process_output(shell),
                        fixture_text(fixture, "@db_repository here %s\n", fixture->folder));
}

static void events_are_read_while_the_process_runs(Fixture *fixture) {
    const char *log = fixture_file(fixture, "log",
                                   "not JSON\n\n"
                                   "{\"event\": \"step.finished\", \"written\": 1}\n"
                                   "{\"event\": \"step.finished\", \"written\": 2, \"step\": \"copy\"}\n");
    Process *node = start_shell(fixture, fixture_text(fixture, "cat %s >&2; exec sleep 600", log));
    event_await_count(node, "step.finished", 2);
    assert_event(node, "step.finished", "{'written': 2}");
    assert_int_equal(event_integer(node, "step.finished", "written"), 2);
    assert_string_equal(event_text(node, "step.finished", "step"), "copy");
    assert_int_equal(event_count(node, "job.finished"), 0);
    assert_int_equal(process_stop(node, SIGTERM), 128 + SIGTERM);
}

static void an_orphan_still_counts_as_family(Fixture *fixture) {
    Process *shell = start_shell(fixture, "sleep 600 &");
    assert_exits(shell, 0);
    assert_int_equal(process_family_size(shell), 1);
}

static void a_child_with_its_own_session_counts_as_family(Fixture *fixture) {
    Process *shell = start_shell(fixture, "setsid sh -c 'echo apart; exec sleep 600' & wait");
    WAIT_UNTIL(strstr(process_output(shell), "apart"));
    assert_int_equal(process_family_size(shell), 2);
}

static void a_ledger_is_the_same_on_every_kind_of_server(Fixture *fixture) {
    LedgerShape shape = {.entries = 500};
    ledger_generate(fixture->db, "ledger", shape);
    const MongodOptions kinds[] = {{.standalone = true, .password = "p@ss/word"}, {.password = "secret"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        mongoc_database_t *other = fixture_connect(fixture, fixture_mongod(fixture, kinds[i])->uri);
        ledger_generate(other, "ledger", shape);
        assert_int_equal(assert_same_documents(other, "ledger", fixture->db, "ledger"), 500);
    }
    assert_in_range(db_count(fixture->db, "ledger", "{'kind': 'void'}"), 25, 75);
}

static void a_fail_point_stops_the_named_program(Fixture *fixture) {
    db_insert(fixture->db, "source", "{'_id': 1}, {'_id': 2}");
    fail_point_set(fixture, "'alwaysOn'",
                   "'appName': 'mongoexport', 'failCommands': ['find'], 'errorCode': 2");
    const char *const *export = WORDS("mongoexport", db_test_uri(), "-d", fixture->db_name, "-c", "source");
    Process *failing = fixture_start(fixture, export, WORDS());
    fail_point_await(fixture, 1);
    assert_exits(failing, 1);
    fail_point_clear(fixture);
    assert_exits(fixture_start(fixture, export, WORDS()), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_process_sees_only_the_settings_of_its_test),
        END_TO_END(events_are_read_while_the_process_runs),
        END_TO_END(an_orphan_still_counts_as_family),
        END_TO_END(a_child_with_its_own_session_counts_as_family),
        END_TO_END(a_ledger_is_the_same_on_every_kind_of_server),
        END_TO_END(a_fail_point_stops_the_named_program),
    };
    return RUN_END_TO_END(tests);
}
