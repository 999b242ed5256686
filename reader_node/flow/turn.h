// One run of one step: what the flow hands to it, and what it and its scripts hand back.
#pragma once

#include "reader_node/repository/execution.h"
#include "shared/node/log.h"
#include "shared/step/time_use.h"

constexpr size_t MAX_CONTEXT_BYTES = 1 << 20;

// The job's context, which parallel branches share.
typedef struct JobContext JobContext;
typedef struct Listeners Listeners;

// Only one thread at a time uses it.
typedef struct {
    const Execution *execution;
    JobContext *job;
    size_t index;   // of the step
    LogScope scope; // without a `step` in the job's own turn, which is for `before_job` and `after_job`
    Listeners *listeners;
    size_t memory_bytes; // this step's share of the budget

    bson_t *context;   // the step's
    bool unsaved;      // the context has changed since it was stored
    char *exit_status; // that a script or a tasklet has set, or nullptr
    Counts counts;     // of the whole instance: at first as they are stored
    TimeUse time;      // of this turn
} Turn;

// A copy of the job's context as it is now.
bson_t *turn_job_context(const Turn *turn);

// Takes what a script has made of the contexts. Of the job's, only the keys that differ between `job_before`
// and `job_after` are set or removed, so that a parallel branch keeps its own.
bool turn_change(Turn *turn, Value job_before, Value job_after, Value step, Error *error);

// Stores the contexts that have changed, and with `counts` those too.
bool turn_save(Turn *turn, bool counts, Error *error);

// The same in one write with more fields of the step's record, which it consumes.
bool turn_save_with(Turn *turn, bson_t *fields, Error *error);

void turn_release(Turn *turn);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_release)

// Starts empty.
JobContext *job_context_new();
void job_context_destroy(JobContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobContext, job_context_destroy)

// Takes the newest that the stored instance or one of its step records holds.
void job_context_restore(JobContext *context, const bson_t *instance, const GPtrArray *records);
