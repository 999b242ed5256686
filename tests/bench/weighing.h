// A job on separate nodes, and what each of them takes.
#pragma once

#include "tests/bench/track.h"

enum {
    READER,
    BROKER,
    WORKER,
    NODES
};

typedef struct {
    double seconds;
    double mebibytes[NODES];   // at the peak
    double cpu_seconds[NODES]; // for a million entries
} Weights;

// With `slice`, an account, only its results are compared: the server would take too long for all.
Weights weigh(Track *track, const Race *race, LedgerShape shape, const char *slice);
