// How a step's results are written once, and whether their order matters.
#pragma once

#include "reader_node/step/survey.h"
#include "shared/pipeline/pipeline.h"

// Sets the survey's `path` and `ordered`, or refuses a step that needs transactions where there are none.
bool write_path_choose(Survey *survey, IdFate fate, bool has_transactions, Error *error);

bool key_is_id(const StepDefinition *step);
