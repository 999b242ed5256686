// The Lua functions that take part in a step on a worker: those of its `listeners`, and of its own `process`
// scripts, which see what `process` has left in their globals. A chunk is the items of one commit.
#pragma once

#include "shared/pipeline/pipeline.h"
#include "shared/step/counts.h"

typedef struct Hooks Hooks;

// `listeners` is an array of `{name, source}`, or missing. The pipeline has been surrounded, and outlives the
// result. Nothing is spent where there is no script.
Hooks *hooks_new(Value listeners, Pipeline *pipeline, Error *error);
void hooks_destroy(Hooks *hooks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hooks, hooks_destroy)

// A script's error is ERROR_PERMANENT in all of these.

// Before each try at a chunk. A script that defines `collect` starts afresh here, so that what it gathers is
// of this try alone.
bool hooks_before_chunk(Hooks *hooks, Error *error);

// Just before the chunk's commit, with the chunk's own counts.
bool hooks_after_chunk(Hooks *hooks, const Counts *counts, Error *error);

// After hooks_after_chunk. Appends to the array what each `collect` returns, unless that is nil.
bool hooks_collect(Hooks *hooks, bson_t *collected, Error *error);

// `phase` is read, process or write.
bool hooks_on_skip(Hooks *hooks, Value item, const char *phase, const char *reason, Error *error);

// `attempt` counts the failures in a row, from 1.
bool hooks_on_retry(Hooks *hooks, const char *reason, int64_t attempt, Error *error);
