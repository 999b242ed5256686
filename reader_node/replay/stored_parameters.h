#pragma once

#include "reader_node/job/job.h"

// Loads the file with an instance's typed `parameters`, whatever the environment says. Dates are given as the
// clock showed them in `zone`, or as instants if that is nullptr.
Job *job_load_with_stored(const char *path, Value parameters, GTimeZone *zone, Error *error);
