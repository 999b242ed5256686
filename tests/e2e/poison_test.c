// An item that no worker survives fails its own step, by name, and nobody else's.
#include "tests/support/trial.h"

constexpr int POISONED_ID = 52;

static void change_item(const Trial *trial, int id, const char *update) {
    db_do(trial->fixture->db, "{'update': '%s', 'updates': [{'q': {'_id': %d}, 'u': %s}]}", trial->source, id,
          update);
}

// Starts a new worker whenever the last has ended, as a supervisor would. Returns how many it started.
static int supply_workers(const Trial *trial, const char *setting, Process *reader, Process *other_reader) {
    Process *worker = nullptr;
    int started = 0;
    for (Patience patience = patience_for(PATIENCE_SECONDS);
         process_running(reader) || process_running(other_reader); patience_pause(patience, "both readers")) {
        if (!worker || !process_running(worker)) {
            worker = trial_faulty_worker(trial, setting);
            started++;
        }
    }
    return started;
}

static void assert_poison_is_named(const Trial *trial, const char *poison, const char *worker_setting) {
    Fixture *fixture = trial->fixture;
    change_item(trial, POISONED_ID, fixture_text(fixture, "{'$set': {'poison': '%s'}}", poison));
    Trial innocent = trial_new(fixture, "innocent", "upsert");
    start_broker(fixture);
    Process *reader = trial_reader(trial);
    Process *innocent_reader = trial_reader(&innocent);
    assert_in_range(supply_workers(trial, worker_setting, reader, innocent_reader), 2, 5);
    assert_exits(reader, 1);
    assert_contains(event_text(reader, "step.finished", "error"),
                    fixture_text(fixture, "the item with _id %d: it has killed or stalled", POISONED_ID));
    assert_completes(&innocent, innocent_reader);

    change_item(trial, POISONED_ID, "{'$unset': {'poison': 1}}");
    assert_ends_well(trial, trial_reader(trial));
}

static void an_item_that_kills_each_worker_is_named(const Trial *trial) {
    assert_poison_is_named(trial, "crash", nullptr);
}

static void an_item_on_which_each_thread_sticks_is_named(const Trial *trial) {
    assert_poison_is_named(trial, "hang", SHORT_LEASE);
}

static void a_worker_with_a_stuck_thread_works_on_with_the_others(const Trial *trial) {
    change_item(trial, TRIAL_ITEMS - 1, "{'$set': {'poison': 'hang'}}");
    start_broker(trial->fixture);
    Process *worker = trial_faulty_worker(trial, SHORT_LEASE, "CHUNKLINE_THREADS=5");
    Process *reader = trial_reader(trial);
    assert_exits(reader, 1);
    assert_int_equal(event_integer(reader, "step.finished", "written"), TRIAL_ITEMS - TRIAL_CHUNK_SIZE);
    assert_int_equal(event_count(worker, "thread.stuck"), 4);
    assert_int_equal(process_stop(worker, SIGTERM), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIAL(an_item_that_kills_each_worker_is_named, insert),
        TRIAL(an_item_on_which_each_thread_sticks_is_named, rebuild),
        TRIAL(a_worker_with_a_stuck_thread_works_on_with_the_others, insert),
    };
    return RUN_END_TO_END(tests);
}
