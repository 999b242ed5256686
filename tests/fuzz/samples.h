// Pipelines and items from which seeds are made, as Extended JSON for json().
#pragma once

#include "shared/pipeline/pipeline.h"

// Together they use every stage and operator, and each takes SAMPLE_ITEM without an error.
GPtrArray *sample_pipelines(void);

extern const char SAMPLE_ITEM[];

// A document with every type, and with the extremes of numbers and dates.
extern const char EXTREME_ITEM[];

// Its `$lookup`s find the documents of the array `*foreign`, which outlives it.
void surround_with_samples(Pipeline *pipeline, Value *foreign);

// Takes the item through the pipeline, and through the merging of groups if it has them. Returns whether it
// passed.
bool run_to_the_end(Pipeline *pipeline, Value item, Emit emit, Error *error);
