// Takes one plan from wherever it was left to its end.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/step/step_run.h"

typedef bool Planner(const StepRun *run, Plan *plan, Error *error);

// `name` is where the step's record keeps the plan. True with `*finished` false is a stop. However it ends,
// the run's counts are those of the receipts, and no worker can still write.
bool phase_run(StepRun *run, const char *name, Planner *planner, bool *finished, Error *error);

// Ends the work of every plan in a step's record, and deletes its receipts.
bool phases_discard(const Execution *execution, Connection *target, const bson_t *record, Error *error);
