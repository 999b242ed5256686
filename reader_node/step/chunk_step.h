// A chunk step's life: begin, plan, run, then commit or roll back.
#pragma once

#include "reader_node/flow/turn.h"

// Runs or resumes the step, and sets the turn's counts. The error is for STATUS_FAILED.
Status chunk_step_run(Turn *turn, Error *error);

// From which results with no `_id` get theirs. The caller frees it.
char *chunk_step_id_seed(const Execution *execution, const StepDefinition *step);

// "insert from bank.ledger into bank.copy". The caller frees it.
char *chunk_step_describe(const StepDefinition *step);

// Clears away what a step that will not be resumed has left in the target's cluster.
bool chunk_step_discard(const Execution *execution, const bson_t *record, Error *error);

// The same with its partitions and rejects, for a step that is to start over. Its record is the caller's to
// reset.
// Later executions' rejects stay, and with `spares_own` this one's, in case the command arrives late.
bool chunk_step_forget(const Execution *execution, const bson_t *record, bool spares_own, Error *error);
