// How each write mode stores a batch.
#pragma once

#include "shared/step/assignment.h"
#include "shared/step/definition.h"
#include "shared/work/bulk.h"
#include "shared/work/tray.h"

typedef struct {
    Destination destination;
    const StepDefinition *step;
    const Assignment *assignment;
    const Tray *tray;
} Sink;

// Whether the step's mode can write this result of that item. It fails as ERROR_ITEM.
bool sink_admits(const StepDefinition *step, Value item, Value result, uint32_t ordinal, Error *error);

// Adds to `*unchanged` the results that needed no write.
typedef bool SinkWrite(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error);

SinkWrite sink_write;
SinkWrite sink_insert;
SinkWrite sink_upsert;
SinkWrite sink_update;
SinkWrite sink_delete;

// Replaces what the target has in the step's scope and the assignment's range of `_id`s.
SinkWrite sink_publish;

// Deletes the documents that have the results' keys. Returns how many, or -1.
int64_t sink_delete_keys(const Sink *sink, const Batch *batch, const char *const *key, Error *error);
