// A corrected job file, held against the instance that it is to replay.
#pragma once

#include "reader_node/repository/step_record.h"

// Binds the file with the instance's parameters. It must have the same name and identifying parameters.
Job *correction_load(const Execution *execution, const char *path, Error *error);

// Finds the record's step in the job, and checks that it still writes the same way to the same target.
bool correction_find_step(const Job *job, const bson_t *record, size_t *index, Error *error);
