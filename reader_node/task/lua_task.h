// The tasklet `{lua: SOURCE}`, whose `execute(ctx)` is called until it no longer returns "continue".
#pragma once

#include "reader_node/flow/turn.h"

// As task_check and task_run.
bool lua_task_check(Value task, Error *error);
Status lua_task_run(Turn *turn, Value task, int64_t retry_limit, Error *error);
