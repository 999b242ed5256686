// A step's files as its source: a partition for each, which goes on only with the bytes that it started with.
// A file of which nothing is committed may be mended.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/step/step_run.h"

// `fingerprint` reads each file through, for a plan that is to be stored.
bool file_source_plan(const Survey *survey, bool fingerprint, Plan *plan, Error *error);

// Both are ERROR_USAGE for a file that has changed, and pass a step that reads no files. The first goes by
// the stored checkpoint and receipts, and writes nothing. The second takes a settled plan, and stores what
// mended files are now.
bool file_source_check(const Execution *execution, const Survey *survey, const bson_t *record, Error *error);
bool file_source_resume(const StepRun *run, Plan *plan, Error *error);
