// A step's results on their way into a file. The file is its own receipt: the checkpoint says how many of its
// bytes are done, and a restart cuts off the rest, along with the rejects that came with them.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/step/step_run.h"

// The same for all runs of the step's instance. The caller frees it.
char *export_tag(const Execution *execution, const char *step);

// Opens the run's `output` where the plan's checkpoint has left it.
bool export_open(StepRun *run, const Plan *plan, Error *error);

// Takes the next piece in source order, which may be nullptr. It holds the step to its skip_limit.
bool export_take(StepRun *run, Plan *plan, const Report *report, GBytes *piece, Error *error);

bool export_sync(const StepRun *run, Error *error);

// Deletes the rejects of the pieces that the plan does not include; with `spares_own`, only those of earlier
// executions.
bool export_drop_later_rejects(const StepRun *run, const Plan *plan, bool spares_own, Error *error);
