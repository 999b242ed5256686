// A scope that is published in several transactions must not fail halfway, so whatever the target would
// refuse is looked for first. The target is not changed.
#pragma once

#include "reader_node/step/step_run.h"

// `cuts` has the ends of the batches, as for plan_add_cuts.
bool vetting_run(const StepRun *run, const GPtrArray *cuts, Error *error);
