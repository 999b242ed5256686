// What an instance knows of one step across all its executions, and the history of the step's runs.
#pragma once

#include "reader_node/repository/execution.h"
#include "shared/step/counts.h"

// An array of bson_t, for the execution's instance.
GPtrArray *step_records_read(const Execution *execution, Error *error);

// An empty document if the step has not started.
bson_t *step_record_read(const Execution *execution, const char *step, Error *error);

// Consumes `fields`.
bool step_record_set(const Execution *execution, const char *step, bson_t *fields, Error *error);

bool step_execution_start(const Execution *execution, const char *step, Error *error);

// Stores the outcome in the step's record too.
bool step_execution_finish(const Execution *execution, const char *step, Status status, const char *message,
                           const Counts *counts, Error *error);
