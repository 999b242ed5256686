// The operator's commands. Each is one function here and one row in table.c.
#pragma once

#include "reader_node/launcher.h"

typedef struct {
    Settings settings;
    const char *const *operands; // ends with nullptr
    const char *const *flags;    // that were given; ends with nullptr
} Invocation;

typedef struct {
    const char *name;
    const char *operands;
    const char *flags[4]; // ends with nullptr; one that ends with `=` takes a value
    const char *summary;
    unsigned least;
    unsigned most;
    ExitCode (*run)(const Invocation *invocation);
    bool standalone; // it must work even while the environment is wrong
} Command;

// Ends with an empty row.
extern const Command COMMANDS[];

static inline bool invocation_has(const Invocation *invocation, const char *flag) {
    return g_strv_contains(invocation->flags, flag);
}

// The last value that was given for a flag such as "--step=", or nullptr.
const char *invocation_value(const Invocation *invocation, const char *flag);

ExitCode command_run(const Invocation *invocation);
ExitCode command_preview(const Invocation *invocation);
ExitCode command_check(const Invocation *invocation);
ExitCode command_report(const Invocation *invocation);
ExitCode command_status(const Invocation *invocation);
ExitCode command_stop(const Invocation *invocation);
ExitCode command_throttle(const Invocation *invocation);
ExitCode command_approve(const Invocation *invocation);
ExitCode command_abandon(const Invocation *invocation);
ExitCode command_verify(const Invocation *invocation);
ExitCode command_rejects(const Invocation *invocation);
