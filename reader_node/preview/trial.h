// Puts a sample through the workers' own duties, up to the point where they would write.
#pragma once

#include "reader_node/preview/sample.h"

// Prints each item and the totals. `instance` is the id that scripts see.
bool trial_run(const Sample *sample, const char *instance, Error *error);
