// Checks a step whose late placeholders have no values yet.
#pragma once

#include "reader_node/job/step_template.h"

// Looks for values of some type with which the step is valid, and leaves the template settled with them.
bool stand_ins_choose(StepTemplate *template, Error *error);
