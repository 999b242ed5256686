// Takes one plan from wherever it was left to its end. A step is one phase or more, each with a plan of its
// own.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/step/step_run.h"

typedef struct Phase Phase;

// Adds the partitions and sets the duty.
typedef bool Planner(StepRun *run, const Phase *phase, Plan *plan, Error *error);

struct Phase {
    const char *name; // under which the step's record keeps the plan
    Planner *planner;
    int64_t level; // of the partial groups that it reads
    Duty duty;     // the plan's, once it has run
};

// STATUS_COMPLETED, STATUS_STOPPED or STATUS_FAILED. However it ends, the run's counts are those of the
// receipts, and no worker can still write.
Status phase_run(StepRun *run, Phase *phase, Error *error);

// Ends the work of every plan in a step's record, and deletes its receipts.
bool phases_discard(const Execution *execution, Connection *target, const bson_t *record, Error *error);
