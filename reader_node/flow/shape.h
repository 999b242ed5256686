// A job's flow as the instance keeps it, for those who lack the job file:
//
//   [{name, about, branches: [[STEP, ...], ...], routes: [{pattern, target}, ...], falls_through}, ...]
//
// The last three are there only where they apply. Routes are in the order in which they are tried, and
// `falls_through` says that the step can succeed and match none.
#pragma once

#include "reader_node/job/job.h"

bson_t *flow_shape(const Job *job);
