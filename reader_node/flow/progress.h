// How far an instance has come: the records of the job's steps, which are read once and then kept in step
// with what the flow writes. A step's record is changed only by the thread that runs the step.
#pragma once

#include "reader_node/flow/turn.h"

typedef struct {
    const Execution *execution;
    GPtrArray *stored;  // all as they were read, also those of steps that the job no longer has
    GPtrArray *records; // one for each step of the job; empty if it has not started
    JobContext *context;
} Progress;

// Unless `resuming`, nothing has started.
Progress *progress_read(const Execution *execution, bool resuming, Error *error);
void progress_destroy(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_destroy)

const bson_t *progress_record(const Progress *progress, size_t index);

// At a dotted path of the record.
Value progress_field(const Progress *progress, size_t index, const char *path);

// Consumes the record.
void progress_replace(Progress *progress, size_t index, bson_t *record);

// Whether a restart leaves the step alone, and follows its stored exit status.
bool progress_is_settled(const Progress *progress, size_t index);

// Whether a restart throws away what the step has done, and runs it afresh.
bool progress_is_void(const Progress *progress, size_t index);

const char *progress_exit_status(const Progress *progress, size_t index);

// Settles the step's late placeholders, and returns their values: those that its record holds, and for any
// other what the contexts and the earlier steps' records hold now.
bson_t *progress_bind(const Progress *progress, size_t index, Value step_context, Error *error);
