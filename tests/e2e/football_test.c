// The football example takes each of its three ways.
#include "tests/support/fixture.h"

static const char EXAMPLE[] = "docs/examples/football.yaml";

// One game has no receptions, and one an unknown player.
static const char GAMES[] = "OakAd00,2001,aaa,1,bbb,1,2,3,4,5,6,7,8,9,10\n"
                            "OakAd00,2001,aaa,2,ccc,10,20,30,40,50,60,70,,90,100\n"
                            "OakAd00,2002,aaa,1,bbb,0,0,0,0,0,3,-4,0,0,0\n"
                            "ElmBo00,2001,bbb,1,aaa,0,0,0,0,0,0,0,2,25,1\n"
                            "Nobody0,2001,ccc,2,aaa,9,9,9,9,9,9,9,9,9,9\n";
static const char PLAYERS[] = "OakAd00,Oak,Ada,qb,1980,2001\n"
                              "ElmBo00,Elm,Bo,wr,,2000\n";
static const char BAD_PLAYERS[] = "FirCy00,Fir,Cy,rb,1975\n"
                                  "AshDi00,Ash,Di,1978,1999,te\n";
static const char SUMMARY[] =
    "player,last_name,first_name,year,completes,attempts,passing_yards,passing_tds,interceptions,rushes,"
    "rush_yards,receptions,reception_yards,total_tds\n"
    "ElmBo00,Elm,Bo,2001,0,0,0,0,0,0,0,2,25,1\n"
    "OakAd00,Oak,Ada,2001,11,22,33,44,55,66,77,8,99,110\n"
    "OakAd00,Oak,Ada,2002,0,0,0,0,0,3,-4,0,0,0\n";

// Copies the example beside its files, with the test's database in place of its own.
static const char *set_out(Fixture *fixture, const char *further_players) {
    fixture_file(fixture, "games.csv", "%s", GAMES);
    fixture_file(fixture, "player.csv", "%s%s", PLAYERS, further_players);
    g_autofree char *text = file_text(EXAMPLE);
    g_autoptr(GString) job = g_string_new(text);
    g_string_replace(job, "collection: football", "collection: @db", 0);
    g_string_replace(job, "database: football", "database: @db", 0);
    return fixture_file(fixture, "football.yaml", "%s", job->str);
}

// `parameter` may be nullptr.
static Process *run(Fixture *fixture, const char *job, const char *parameter, int exit_code) {
    Process *process =
        start_chunkline(fixture, "run", job, "games=games.csv", "players=player.csv", parameter);
    assert_exits(process, exit_code);
    return process;
}

static void assert_pauses_then_exports(Fixture *fixture, const char *job, const char *parameter) {
    const char *path = fixture_text(fixture, "%s/summary.csv", fixture->folder);
    assert_contains(process_log(run(fixture, job, parameter, 3)), "Check the 5 games and 2 players");
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    assert_exits(start_chunkline(fixture, "approve", "football"), 0);
    run(fixture, job, parameter, 0);
    g_autofree char *summary = file_text(path);
    assert_string_equal(summary, SUMMARY);
}

static void good_files_are_summarized_once_approved(Fixture *fixture) {
    assert_pauses_then_exports(fixture, set_out(fixture, ""), nullptr);
    assert_int_equal(db_count(fixture->db, "failed_loads", "{}"), 0);
}

static void bad_players_are_compensated_for_until_they_may_be_skipped(Fixture *fixture) {
    const char *job = set_out(fixture, BAD_PLAYERS);
    Process *failed = run(fixture, job, nullptr, 1);
    assert_contains(process_log(failed), "player.csv, line 3");
    assert_int_equal(event_count(failed, "step.paused"), 0);
    assert_int_equal(db_count(fixture->db, "failed_loads", "{'players': 'player.csv'}"), 1);
    assert_int_equal(db_count(fixture->db, "players", "{}"), 0);
    assert_pauses_then_exports(fixture, job, "skip_limit=2");
    assert_int_equal(db_count(fixture->db, "failed_loads", "{}"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(good_files_are_summarized_once_approved),
        END_TO_END(bad_players_are_compensated_for_until_they_may_be_skipped),
    };
    return RUN_END_TO_END(tests);
}
