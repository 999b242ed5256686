// A scope that is published in several transactions must not fail halfway, so duplicate keys are looked for
// first.
#pragma once

#include "reader_node/step/step_run.h"

// `range` holds the `_id` of every new row.
bool clashes_check(const StepRun *run, Range range, Error *error);
