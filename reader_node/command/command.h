// The operator's commands. Each is one function here and one row in main.c.
#pragma once

#include "reader_node/launcher.h"

typedef struct {
    Settings settings;
    const char *const *operands; // ends with nullptr
    bool flag;                   // the command's one option was given
} Invocation;

ExitCode command_run(const Invocation *invocation);
ExitCode command_check(const Invocation *invocation);
ExitCode command_status(const Invocation *invocation);
ExitCode command_rejects(const Invocation *invocation);
