// What one run costs: time, CPU and memory.
#pragma once

#include "tests/bench/track.h"

typedef enum {
    COST_SECONDS,
    COST_CPU_SECONDS, // of all the run's processes
    COST_PEAK_MIB,    // the sum of each one's peak resident size
    COST_SERVER_CPU_SECONDS,
    COST_KINDS,
} CostKind;

typedef struct {
    double of[COST_KINDS];
} Cost;

// Runs the command as track_start does, and gives up unless it succeeds.
Cost cost_of_run(const Track *track, const Race *race, const char *command);
