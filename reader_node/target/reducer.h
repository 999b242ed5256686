// How a step's results reach its target. Each call may be repeated by a later reader.
#pragma once

#include "reader_node/step/step_run.h"

typedef struct {
    // Makes the collection that the workers write to, and records it as `destination` and `destination_uuid`.
    bool (*begin)(StepRun *run, Error *error);
    // After every partition has succeeded. nullptr if the results are in place already.
    bool (*commit)(StepRun *run, Error *error);
} Reducer;

extern const Reducer LIVE_REDUCER;
extern const Reducer REBUILD_REDUCER;

const Reducer *reducer_for(const StepDefinition *step);

// Creates the record's `destination` with these options unless it exists, and records its UUID.
bool reducer_create_destination(StepRun *run, Collection destination, Value options, Error *error);
