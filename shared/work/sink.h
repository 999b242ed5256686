// How each write mode stores a batch.
#pragma once

#include "shared/step/assignment.h"
#include "shared/step/definition.h"
#include "shared/work/bulk.h"

typedef struct {
    Destination destination;
    const StepDefinition *step;
    const Assignment *assignment;
} Sink;

// Adds to `*unchanged` the results that needed no write.
typedef bool SinkWrite(const Sink *sink, const Batch *batch, int64_t *unchanged, Error *error);

SinkWrite sink_write;
SinkWrite sink_insert;
SinkWrite sink_upsert;

// Replaces what the target has in the step's scope and the assignment's range of `_id`s.
SinkWrite sink_publish;
