// How a step, a branch or a job has ended.
#pragma once

#include "reader_node/flow/turn.h"

constexpr char PAUSED[] = "PAUSED";

typedef struct {
    Status status;
    bool paused;   // stopped for approval
    bool fatal;    // a failure that no `next` may handle
    bool declared; // a failure through the target `fail`
    Error error;   // for STATUS_FAILED
} Outcome;

// Makes it a failure with that cause, unless it is one already.
void outcome_fail(Outcome *outcome, const Error *cause);

// Takes in the outcome of a branch that ran beside the others.
void outcome_join(Outcome *all, const Outcome *branch);

// Its `status`, `exit_status` and `error`. `own_exit_status` is what a script has set, or nullptr.
bson_t *outcome_to_bson(const Outcome *outcome, const char *own_exit_status, const Counts *counts);

// "COMPLETED", or "COMPLETED as NO_DATA", from those fields. The caller frees it.
char *outcome_describe(const bson_t *fields);

// Calls the turn's `after_step` or `after_job`, which may change the exit status, or fail what had succeeded.
void outcome_conclude(Outcome *outcome, Turn *turn, const char *function);
