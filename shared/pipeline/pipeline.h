// An aggregation pipeline, run on raw BSON with the server's meaning. One thread uses it at a time.
#pragma once

#include "shared/base/error.h"
#include "shared/pipeline/surroundings.h"

typedef struct Pipeline Pipeline;
typedef struct Grouping Grouping;

// Takes a result, which is valid only during the call. False stops the item.
typedef bool (*Emit)(void *context, Value result, Error *error);

// What becomes of an item's `_id`. Unless it is computed, no two items give results with the same one.
// A `$group` is a fresh start: its keys are the `_id`s that later stages keep, drop or compute.
typedef enum {
    ID_KEPT,
    ID_DROPPED,
    ID_COMPUTED,
} IdFate;

// `stages` is an array, or missing for none, and outlives the pipeline. An error's `at` lies within it.
Pipeline *pipeline_new(Value stages, Error *error);
void pipeline_destroy(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_destroy)

// Before the first item. What it points to outlives the pipeline.
void pipeline_surround(Pipeline *pipeline, const Surroundings *surroundings);

const Surroundings *pipeline_surroundings(const Pipeline *pipeline);

// Appends the Script of each `lua` stage, which the pipeline goes on owning.
void pipeline_list_scripts(const Pipeline *pipeline, GPtrArray *scripts);

// Refuses a pipeline with a stage that drops fields without naming them, or multiplies items.
bool pipeline_check_keeps_fields(const Pipeline *pipeline, Error *error);

// Calls `emit` for each of the item's results. The pipeline's own failures are ERROR_ITEM.
// With a `$group` it folds the item and never calls `emit`; an item that fails changes no group.
bool pipeline_apply(Pipeline *pipeline, Value item, Emit emit, void *context, Error *error);

// Lets stages fetch at once what these items, or with `partials` these groups, will need. To find that out,
// it runs the stages before them, and ignores the items' own errors. Results are the same without it.
bool pipeline_prepare(Pipeline *pipeline, const Value *items, size_t count, bool partials, Error *error);

IdFate pipeline_id_fate(const Pipeline *pipeline);

// The state of the pipeline's `$group` (see grouping.h), or nullptr if it has none.
Grouping *pipeline_grouping(const Pipeline *pipeline);

// Makes a group's document from its partial, runs the stages after the `$group`, and emits the results. It
// may be called while draining. A damaged partial is ERROR_PERMANENT.
bool pipeline_finish(Pipeline *pipeline, Value partial, Emit emit, void *context, Error *error);

// Top-level fields of an item, sorted, among which are all that decide the results. It is nullptr if the
// pipeline needs the whole item or has no `$group`. The caller frees it.
GStrv pipeline_inputs(const Pipeline *pipeline);
