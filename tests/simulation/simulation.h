// Runs one job on a simulated cluster, as docs/testing/simulation.md describes.
#pragma once

#include "tests/simulation/world/world.h"

typedef struct {
    uint64_t seed;
    bool tracing;                       // prints each step
    void (*adjust)(Scenario *scenario); // or nullptr
} Trial;

// Each run adds to it.
typedef struct {
    int64_t steps;
    int64_t faults[FAULT_COUNT];
    int64_t takeovers;      // readers that took the lease from an earlier one
    int64_t longest_ending; // from the end of the faults to that of the job
    guint widest_window;
    uint64_t digest; // of all that chance has decided
} Totals;

// Returns the first violation, which the caller frees, or nullptr.
char *simulation_run(Trial trial, Totals *totals);
