// Shows how far an item gets in a pipeline. It puts probes between the stages, so a pipeline that is not
// traced pays nothing.
#pragma once

#include "shared/pipeline/stage/stage.h"

// Stages are numbered from 1. It starts as `(Trace){}`.
typedef struct {
    uint32_t reached; // the last stage that was given anything
    uint32_t failed;  // the stage whose error ended the item, or one past the last for a result's; else 0
    Buffer results;   // documents end to end, as the last stage gave them
} Trace;

// `trace` outlives the pipeline.
void pipeline_trace(Pipeline *pipeline, Trace *trace);

// Before each item.
void trace_reset(Trace *trace);

// For pipeline_trace. `first` is nullptr if there are no stages. Returns the new first one.
Stage *trace_stages(Trace *trace, Compiler *compiler, Stage *first, Stage *outlet);
