// Gives up an unfinished instance, for `--again` and for `chunkline abandon`.
#pragma once

#include "reader_node/repository/execution.h"

// With the lease held: marks the execution's instance as never to be resumed, and clears away what its steps
// have left. What cannot be cleared is only logged, and makes `*tidy` false; `tidy` may be nullptr.
bool instance_abandon(const Execution *execution, bool *tidy, Error *error);
