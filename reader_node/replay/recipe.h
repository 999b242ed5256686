// What a step that completes with skips leaves for a replay, which may have no job file. It is the field
// `recipe` of the step's record:
//
//   {step, id_seed, varies, target_term}
//
// If the step `varies`, each partition that has skips also leaves its own definition in `bindings`.
#pragma once

#include "reader_node/step/step_run.h"

bool recipe_store(StepRun *run, Error *error);

Value recipe_field(const bson_t *record, const char *name);

// The step as it ran in the partition with that context, or as a whole if the context is missing.
StepDefinition *recipe_step(const Execution *execution, const bson_t *record, Value context, Error *error);

// Before the items are handed out: keeps the contexts as the workers of that duty will see them, for a replay
// and for `verify`.
bool recipe_store_contexts(StepRun *run, Duty duty, Error *error);

// `scope` is "job" or "step". Missing if both were empty.
Value recipe_context(const bson_t *record, Duty duty, const char *scope);
