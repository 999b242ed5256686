#include "tests/simulation/simulation.h"

#include "broker/server.h"
#include "tests/simulation/invariants.h"
#include "tests/simulation/reader.h"
#include "tests/simulation/stand_ins/disk.h"
#include "tests/simulation/stand_ins/network.h"
#include "tests/simulation/stand_ins/storage.h"
#include "tests/simulation/world/faults.h"
#include "tests/simulation/world/fibers.h"
#include "worker_node/worker.h"

// Less than a transaction's lifetime, so that one which nobody evicts is noticed.
constexpr int64_t TIME_TO_END = 40 * SECOND;

static void run_reader() {
    Counts counts = {};
    Error error = {};
    Status status = reader_run(&counts, &error);
    TRACE("ends %s%s%s", status_name(status), status == STATUS_FAILED ? ": " : "",
          status == STATUS_FAILED ? error.message : "");
    if (status == STATUS_COMPLETED) {
        invariants_see_completion(&counts);
        world.completed = true;
    } else if (status == STATUS_FAILED && !world.process->crashed) {
        invariants_see_failure(&error);
    }
}

static void *run_process(void *) {
    Process *process = world.process;
    TRACE("starts");
    if (process->role == ROLE_OF_READER) {
        run_reader();
    } else if (process->role == ROLE_OF_BROKER) {
        server_run(&(Listener){}, &process->settings);
    } else {
        g_autoptr(Link) link = link_new(&process->settings, MESSAGE_WORKER_ALIVE, process->name, &(Error){});
        worker_run(link, &process->settings);
    }
    process->ended = true;
    fibers_signal(&PROCESS_CHANGED, world.now);
    return nullptr;
}

// A frozen reader does not count, so a second one comes to take over.
static int32_t count_live(Role role) {
    int32_t count = 0;
    for (guint index = 0; index < world.processes->len; index++) {
        const Process *process = world.processes->pdata[index];
        count += process->role == role && process_is_live(process) &&
                 (role != ROLE_OF_READER || process->frozen_until <= world.now);
    }
    return count;
}

static void start_missing() {
    const int32_t wanted[] = {[ROLE_OF_READER] = 1,
                              [ROLE_OF_BROKER] = world.scenario.workers > 0,
                              [ROLE_OF_WORKER] = world.scenario.workers};
    for (Role role = 0; role < ROLE_OF_OUTSIDER; role++) {
        for (int32_t count = count_live(role); count < wanted[role]; count++) {
            fiber_start(process_new(role), run_process, nullptr);
        }
    }
}

static int64_t deadline() {
    return world.calm_at + TIME_TO_END;
}

// Starts again whatever ends, until the job is complete. Readers that are still about then go on by
// themselves, for a while with the other nodes.
static void *operate(void *totals) {
    while (!world.completed && !world.violation) {
        start_missing();
        fiber_wait(&PROCESS_CHANGED, deadline());
        if (!world.completed) {
            fiber_sleep(random_below(LEASE / 4));
        }
        if (!world.completed && world.now >= deadline()) {
            violate("the job does not end, although the faults have");
        }
    }
    int64_t *longest = &((Totals *)totals)->longest_ending;
    *longest = MAX(*longest, world.now - world.calm_at);
    world.faults_end_at = world.now;
    for (guint index = 0; index < world.processes->len; index++) {
        Process *process = world.processes->pdata[index];
        while (process->role == ROLE_OF_READER && process_is_live(process) && world.now < deadline()) {
            fiber_wait(&PROCESS_CHANGED, deadline());
        }
    }
    for (guint index = 0; index < world.processes->len; index++) {
        ((Process *)world.processes->pdata[index])->stopping = true;
    }
    return nullptr;
}

static void run_to_the_end(Trial trial, Totals *totals) {
    while (fibers_step()) {
        totals->steps++;
        if (world.now > deadline() + (10 * TIME_TO_END)) {
            break;
        }
        for (guint index = 0; world.violation && index < world.processes->len; index++) {
            process_crash(world.processes->pdata[index]);
        }
    }
    // Their stacks cannot be cleared away.
    if (fibers_count() > 0) {
        g_error("seed %" PRIu64 ": %zu threads never end", trial.seed, fibers_count());
    }
}

static void add_up(Totals *totals) {
    for (Fault fault = 0; fault < FAULT_COUNT; fault++) {
        totals->faults[fault] += world.faults[fault];
    }
    for (guint index = 0; index < world.processes->len; index++) {
        totals->takeovers += ((const Process *)world.processes->pdata[index])->term > 1;
    }
    totals->widest_window = MAX(totals->widest_window, world.widest_window);
    totals->digest = (totals->digest * 31) + world.chance + (uint64_t)world.now;
}

char *simulation_run(Trial trial, Totals *totals) {
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_destroy);
    world = (World){
        .chance = trial.seed, .now = DAWN, .calm_at = DAWN, .processes = processes, .tracing = trial.tracing};
    world.scenario = scenario_draw();
    if (trial.adjust) {
        trial.adjust(&world.scenario);
    }
    world.faults_end_at = DAWN + world.scenario.faults_wait + world.scenario.faults_last;
    if (trial.tracing) {
        g_autofree char *description = scenario_describe(&world.scenario);
        printf("seed %" PRIu64 ": %s\n", trial.seed, description);
    }
    storage_open();
    disk_open();
    invariants_open();
    fiber_start(process_new(ROLE_OF_OUTSIDER), operate, totals);
    run_to_the_end(trial, totals);
    invariants_check_end();
    add_up(totals);
    invariants_close();
    disk_close();
    storage_close();
    network_clear();
    return g_steal_pointer(&world.violation);
}
