// The phases of a step that groups: fold the source into runs of partial groups, combine those until few
// enough overlap, and merge them into results.
#pragma once

#include "reader_node/step/step_run.h"

Status merging_run(StepRun *run, Error *error);
