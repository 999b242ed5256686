// Checks a bound step of any kind, as far as that needs no database.
#pragma once

#include "reader_node/job/step_template.h"

bool step_check(const StepTemplate *template, const Bound *bound, Error *error);

// The same for a chunk step alone, but for its scripts.
StepDefinition *step_check_definition(const StepTemplate *template, const Bound *bound, Error *error);
