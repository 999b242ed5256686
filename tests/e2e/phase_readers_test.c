// A grouping step's reader is ended in each phase, and it ends as an undisturbed one would.
#include "tests/support/phased.h"

static void the_reader_is_stopped_and_killed_in_each_phase(Fixture *fixture) {
    const char *job = phased_job(fixture, COMBINED_ITEMS);
    for (size_t index = 0; index < 2 * G_N_ELEMENTS(PHASE_DUTIES); index++) {
        Process *reader = start_reader(fixture, job, SHORT_LEASE);
        Process *worker = freeze_worker_in(fixture, PHASE_DUTIES[index / 2]);
        assert_int_equal(process_stop(reader, index % 2 ? SIGKILL : SIGTERM), index % 2 ? 128 + SIGKILL : 3);
        process_stop(worker, SIGKILL);
    }
    start_worker(fixture);
    assert_ends_undisturbed(fixture, start_reader(fixture, job));
}

static void the_reader_is_killed_between_phases(Fixture *fixture) {
    const struct {
        const char *command;
        int passing;
    } holds[] = {{"aggregate", 0}, // planning the merge
                 {"drop", 0},      // of the partial groups
                 {"aggregate", 0}, // planning the publishing
                 {"drop", 1}};     // of the staging collection
    const char *job = phased_job(fixture, 2 * PHASED_GROUPS);
    start_worker(fixture);
    for (size_t index = 0; index < G_N_ELEMENTS(holds); index++) {
        hold_command(fixture, "chunkline-reader", holds[index].command, holds[index].passing);
        Process *reader = start_reader(fixture, job, SHORT_LEASE);
        fail_point_await(fixture, 1);
        process_stop(reader, SIGKILL);
    }
    fail_point_clear(fixture);
    assert_int_equal(db_count(fixture->db, "target", "{}"), PHASED_GROUPS);
    assert_ends_undisturbed(fixture, start_reader(fixture, job));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(the_reader_is_stopped_and_killed_in_each_phase),
        END_TO_END(the_reader_is_killed_between_phases),
    };
    return RUN_END_TO_END(tests);
}
