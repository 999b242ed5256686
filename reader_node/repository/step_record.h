// What an instance knows of one step across all its executions, and the history of the step's runs.
#pragma once

#include "reader_node/repository/execution.h"
#include "shared/step/counts.h"

// An array of bson_t, for the execution's instance, in the order in which they last ran.
GPtrArray *step_records_read(const Execution *execution, Error *error);

// An empty document if the step has not started.
bson_t *step_record_read(const Execution *execution, const char *step, Error *error);

// Consumes `fields`.
bool step_record_set(const Execution *execution, const char *step, bson_t *fields, Error *error);

// The same for what is no run of the step, and so keeps its place among the others.
bool step_record_amend(const Execution *execution, const char *step, bson_t *fields, Error *error);

// Leaves nothing in it but the number of its starts.
bool step_record_reset(const Execution *execution, const char *step, Error *error);

int64_t step_record_starts(const bson_t *record);

const char *step_record_name(const bson_t *record);

// The cluster that holds the step's receipts and rejects.
Connection *step_record_target(const bson_t *record, Error *error);

// False if a step of the execution's instance has its receipts and rejects on a cluster of a newer format.
// A cluster that cannot be asked is left for the work on it to report.
bool step_records_check_formats(const Execution *execution, Error *error);

// False if it never got to its items, or completed with no skips.
bool step_record_may_have_rejects(const bson_t *record);

bool step_execution_start(const Execution *execution, const char *step, Error *error);

// Consumes `outcome`, which is as outcome_fields gives it.
bool step_execution_finish(const Execution *execution, const char *step, bson_t *outcome,
                           const Counts *counts, const bson_t *context, Error *error);
