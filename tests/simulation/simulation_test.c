#include "tests/simulation/crowd.h"
#include "tests/simulation/simulation.h"
#include "tests/support/testing.h"

// The two builds take different seeds.
#ifdef __SANITIZE_ADDRESS__
constexpr uint64_t FIRST_SEED = 3001;
constexpr uint64_t SEEDS = 1000;
#else
constexpr uint64_t FIRST_SEED = 1;
constexpr uint64_t SEEDS = 3000;
#endif

static void assert_passes(Trial trial, Totals *totals) {
    g_autofree char *violation = simulation_run(trial, totals);
    if (violation) {
        fail_msg("seed %" PRIu64 ": %s; see `make simulate SEED=%" PRIu64 "`", trial.seed, violation,
                 trial.seed);
    }
}

static void no_mix_of_faults_loses_or_doubles_an_item(void **) {
    Totals totals = {};
    for (uint64_t seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        assert_passes((Trial){.seed = seed}, &totals);
    }
    for (Fault fault = 0; fault < FAULT_COUNT; fault++) {
        assert_true(totals.faults[fault] > 50);
    }
    assert_true(totals.takeovers > 100);
}

static void a_seed_runs_the_same_way_whatever_ran_before(void **) {
    Totals first[20] = {};
    for (uint64_t seed = 0; seed < G_N_ELEMENTS(first); seed++) {
        assert_passes((Trial){.seed = seed}, &first[seed]);
    }
    for (uint64_t seed = G_N_ELEMENTS(first); seed-- > 0;) {
        Totals again = {};
        assert_passes((Trial){.seed = seed}, &again);
        assert_int_equal(again.digest, first[seed].digest);
        assert_int_equal(again.steps, first[seed].steps);
    }
}

static void hold_up_the_first_chunk(Scenario *scenario) {
    *scenario = (Scenario){.items = 1040,
                           .partitions = 1,
                           .cuts = {0, 1040 * ID_STEP},
                           .path = PATH_RETURN,
                           .chunk_size = 1,
                           .commit_size = 1,
                           .reader_bytes = 1 << 30,
                           .workers = 1,
                           .threads = 2,
                           .database_pace = 1,
                           .network_pace = 1,
                           .first_item_takes = SECOND};
}

static void the_work_runs_at_most_a_window_ahead_of_a_chunk_that_is_held_up(void **) {
    Totals totals = {};
    assert_passes((Trial){.adjust = hold_up_the_first_chunk}, &totals);
    assert_int_equal(totals.widest_window, 1024);
}

static void a_thousand_busy_workers_are_shared_evenly(void **) {
    CrowdOutcome outcome =
        crowd_run((Crowd){.workers = 1000, .jobs = 7, .window = 1024, .credit = 8, .chunks = 40'000});
    assert_true(outcome.busy > 0.98);
    assert_true(outcome.among_threads > 0.75);
    assert_true(outcome.among_jobs > 0.97);
}

static void a_thousand_idle_workers_take_turns(void **) {
    CrowdOutcome outcome =
        crowd_run((Crowd){.workers = 1000, .jobs = 5, .window = 40, .credit = 8, .chunks = 10'000});
    assert_true(outcome.among_workers > 0.75);
    assert_true(outcome.among_jobs > 0.97);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mix_of_faults_loses_or_doubles_an_item),
        cmocka_unit_test(a_seed_runs_the_same_way_whatever_ran_before),
        cmocka_unit_test(the_work_runs_at_most_a_window_ahead_of_a_chunk_that_is_held_up),
        cmocka_unit_test(a_thousand_busy_workers_are_shared_evenly),
        cmocka_unit_test(a_thousand_idle_workers_take_turns),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
