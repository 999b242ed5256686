// Tasklets: steps that do one thing on the reader. One that is cut off midway runs again.
#pragma once

#include "reader_node/flow/turn.h"

// Checks a step's bound `task` as far as that needs no database. An error's `at` lies within it.
bool task_check(Value task, Error *error);

// "the command createIndexes on bank", "the program ./notify.sh" or "a Lua function". The caller frees it.
char *task_describe(Value task);

// It adds to the turn's counts and may set its exit status. `retry_limit` is the step's, or -1. The error is
// for STATUS_FAILED.
Status task_run(Turn *turn, Value task, int64_t retry_limit, Error *error);

// Whether the environment has the connection that a checked task names, if it names one.
bool task_check_connection(Value task, Error *error);
