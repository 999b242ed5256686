// How far an instance has come: the records of the job's steps, which are read once and then kept in step
// with what the flow writes. A step's record is changed only by the thread that runs the step.
#pragma once

#include "reader_node/flow/turn.h"
#include "reader_node/job/outline.h"

typedef struct {
    const Execution *execution;
    GPtrArray *stored;  // all as they were read, also those of steps that the job no longer has
    GPtrArray *records; // one for each step of the job; empty if it has not started
    JobContext *context;
} Standing;

// Unless `resuming`, nothing has started.
Standing *standing_read(const Execution *execution, bool resuming, Error *error);
void standing_destroy(Standing *standing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standing, standing_destroy)

const bson_t *standing_record(const Standing *standing, size_t index);

// At a dotted path of the record.
Value standing_field(const Standing *standing, size_t index, const char *path);

// Consumes the record.
void standing_replace(Standing *standing, size_t index, bson_t *record);

// Whether a restart leaves the step alone, and follows its stored exit status.
bool standing_is_settled(const Standing *standing, size_t index);

// Whether a restart throws away what the step has done, and runs it afresh.
bool standing_is_void(const Standing *standing, size_t index);

const char *standing_exit_status(const Standing *standing, size_t index);

// Settles the step's late placeholders, and returns their values: those that its record holds, and for any
// other what the contexts and the earlier steps' records hold now.
bson_t *standing_bind(const Standing *standing, size_t index, Value step_context, Error *error);
