// Walks a job's steps along their routes.
#pragma once

#include "reader_node/flow/outcome.h"
#include "reader_node/flow/standing.h"

// Runs the job between its listeners, and records how it ended. Returns the fields of outcome_to_bson.
bson_t *flow_run(const Execution *execution, bool resuming, Outcome *outcome);

// Runs those of a `parallel` step to their ends, each on a thread.
Outcome flow_run_branches(Standing *standing, size_t index, size_t memory_bytes);
