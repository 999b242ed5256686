// A chunk step's life: begin, plan, run, then commit or roll back.
#pragma once

#include "reader_node/repository/execution.h"

// Runs or resumes the step, records it and logs `step.finished`. The error is for STATUS_FAILED.
Status chunk_step_run(const Execution *execution, size_t index, Error *error);

// Clears away what an abandoned instance's step has left in the target's cluster.
bool chunk_step_discard(const Execution *execution, const bson_t *record, Error *error);
