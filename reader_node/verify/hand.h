// One thread's share of recomputing a step. It does a worker's duty with each load, but gives the results to
// the balance and the partial groups to a sorter.
#pragma once

#include "reader_node/verify/balance.h"
#include "reader_node/verify/supply.h"

// What the threads of one sweep through the source, or through the groups, share.
typedef struct {
    const Subject *subject;
    Duty duty;
    Supply *supply;
    Balance *balance;
    Sorter *partials;   // of a step that groups
    Findings *findings; // nullptr if an earlier round has counted these items
    atomic_bool *given_up;
} Sweep;

bool hand_work(const Sweep *sweep, unsigned thread, Error *error);
