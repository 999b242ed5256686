// Why a chunk step may meet something other than what is there now.
#pragma once

#include "reader_node/job/job.h"

// "step load writes bank.ledger first", or nullptr if nothing before the step can bear on it. The caller
// frees it.
char *dependency_describe(const Job *job, size_t index, const StepDefinition *step);

// Whether the step's survey may have failed only because the earlier steps have not run.
static inline bool dependency_excuses(const char *dependency, const Error *error) {
    return dependency && (error->kind == ERROR_USAGE || error->kind == ERROR_PERMANENT);
}
