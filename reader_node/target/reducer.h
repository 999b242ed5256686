// How a step's results reach its target. Each call may be repeated by a later reader.
//
//   begin, the step's phases, then  before_completion, commit, after_completion(COMMIT)
//                               or  rollback, after_completion(ROLLBACK)
#pragma once

#include "reader_node/step/step_run.h"

// All but `begin` may be nullptr. A rollback has nothing to undo: it publishes nothing, and keeps what is
// finished.
typedef struct {
    // Makes the collection that the workers write to, and records it as `destination` and `destination_uuid`.
    bool (*begin)(StepRun *run, Error *error);
    // After every partition has succeeded.
    bool (*before_completion)(StepRun *run, Error *error);
    Status (*commit)(StepRun *run, Error *error);
    bool (*after_commit)(StepRun *run, Error *error);
} Reducer;

extern const Reducer FILE_REDUCER;
extern const Reducer REBUILD_REDUCER;
extern const Reducer SCOPED_REBUILD_REDUCER;

// Runs `work` within the life cycle of the step's reducer.
Status reducer_run(StepRun *run, Status (*work)(StepRun *run, Error *error), Error *error);

// Creates the record's `destination` with these options unless it exists, and records its UUID.
bool reducer_create_destination(StepRun *run, Collection destination, Value options, Error *error);
