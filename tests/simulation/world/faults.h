// When faults strike, and those that befall a whole process.
#pragma once

#include "tests/simulation/world/world.h"

extern const char *const FAULT_NAMES[FAULT_COUNT];

// One time in `rate`, for as long as there are faults.
bool fault_is_due(int64_t rate);

// Counts it, and returns a length of time for it, which may be well past a lease.
int64_t fault_strike(Fault fault);

// Here the running process may crash, freeze or be told to stop. False if it has crashed, now or before.
bool survives();

void process_crash(Process *process);

// The operator waits for this signal, which comes when a process crashes, freezes or ends.
extern const char PROCESS_CHANGED;
