// What each kind of step does between its listeners.
#pragma once

#include "reader_node/flow/outcome.h"
#include "reader_node/flow/standing.h"

// `step` is as job_bind_document gives it.
Outcome work_run(Standing *standing, Turn *turn, Value step);

// One line that tells what the step does. The caller frees it.
char *work_describe(const Job *job, size_t index);

// Throws away all that the step has stored but the number of its starts.
bool work_discard(Standing *standing, size_t index, Error *error);

// Once the job has completed: clears away what its failed steps had kept for a restart. It only logs errors.
void work_tidy(const Standing *standing, const LogScope *scope);
