// An aggregation pipeline, run on raw BSON with the server's meaning. One thread uses it at a time.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

typedef struct Pipeline Pipeline;

// Takes a result, which is valid only during the call. False stops the item.
typedef bool (*Emit)(void *context, Value result, Error *error);

// What becomes of an item's `_id`. Unless it is computed, no two items give results with the same one.
typedef enum {
    ID_KEPT,
    ID_DROPPED,
    ID_COMPUTED,
} IdFate;

// `stages` is an array, or missing for none, and outlives the pipeline. An error's `at` lies within it.
Pipeline *pipeline_new(Value stages, Error *error);
void pipeline_destroy(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_destroy)

// Calls `emit` for each of the item's results. The pipeline's own failures are ERROR_ITEM.
bool pipeline_apply(Pipeline *pipeline, Value item, Emit emit, void *context, Error *error);

IdFate pipeline_id_fate(const Pipeline *pipeline);
