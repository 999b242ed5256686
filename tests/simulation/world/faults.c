#include "tests/simulation/world/faults.h"

#include "tests/simulation/world/fibers.h"

const char *const FAULT_NAMES[FAULT_COUNT] = {[FAULT_MESSAGE_LOST] = "message lost",
                                              [FAULT_MESSAGE_DOUBLED] = "message doubled",
                                              [FAULT_MESSAGE_DELAYED] = "message delayed",
                                              [FAULT_REQUEST_LOST] = "request lost",
                                              [FAULT_REQUEST_SLOW] = "request slow",
                                              [FAULT_REQUEST_LATE] = "request given up, arrives late",
                                              [FAULT_REPLY_LOST] = "reply lost",
                                              [FAULT_FAILOVER] = "failover",
                                              [FAULT_READER_CRASH] = "reader crash",
                                              [FAULT_BROKER_CRASH] = "broker crash",
                                              [FAULT_WORKER_CRASH] = "worker crash",
                                              [FAULT_FREEZE] = "freeze",
                                              [FAULT_STOP] = "stop"};

const char PROCESS_CHANGED = 0;

bool fault_is_due(int64_t rate) {
    return world.now >= DAWN + world.scenario.faults_wait && world.now < world.faults_end_at &&
           !world.process->crashed && one_in(rate);
}

int64_t fault_strike(Fault fault) {
    TRACE("FAULT: %s", FAULT_NAMES[fault]);
    world.faults[fault]++;
    int64_t length = random_below(one_in(3) ? LEASE / 2 : 4 * LEASE);
    world.calm_at = MAX(world.calm_at, world.now + length);
    return length;
}

void process_crash(Process *process) {
    process->crashed = true;
    process->frozen_until = 0;
    fibers_signal(&PROCESS_CHANGED, world.now);
}

static void upset(Process *process) {
    if (one_in(6)) {
        fault_strike(FAULT_STOP);
        process->stopping = true;
    } else if (one_in(2)) {
        fault_strike((Fault)(FAULT_READER_CRASH + process->role));
        process_crash(process);
    } else {
        process->frozen_until = world.now + fault_strike(FAULT_FREEZE);
        fibers_signal(&PROCESS_CHANGED, world.now);
        fiber_sleep(0);
        TRACE("wakes");
    }
}

bool survives() {
    Process *process = world.process;
    if (world.upsets < world.scenario.upsets && fault_is_due(world.scenario.upset_rate[process->role])) {
        world.upsets++;
        upset(process);
    }
    return !process->crashed;
}
