// The kinds of tasklet. Each is one row of the table in task.c, and its functions are as those of task.h.
#pragma once

#include "reader_node/flow/turn.h"

bool command_task_check(Value task, Error *error);
char *command_task_describe(Value task);
Status command_task_run(Turn *turn, Value task, int64_t retry_limit, Error *error);

bool program_task_check(Value task, Error *error);
char *program_task_describe(Value task);
Status program_task_run(Turn *turn, Value task, int64_t retry_limit, Error *error);
