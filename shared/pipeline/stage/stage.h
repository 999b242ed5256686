// A stage of a pipeline. It takes an item and pushes any number of results to the next stage. Each kind is a
// struct that starts with a Stage. To add one, write its file, declare it here, and give it a row in stage.c.
#pragma once

#include "shared/pipeline/compiler.h"
#include "shared/pipeline/pipeline.h"
#include "shared/pipeline/scratch.h"

typedef struct Stage Stage;
struct Stage {
    // Set by the stage:
    bool (*push)(Stage *self, Value item, Error *error);
    IdFate id_fate;
    bool rewrites;         // gives one result, in `output`, and then needs neither that nor its item again
    bool edits;            // gives at most one result, which has every field that the stage does not name
    Grouping *grouping;    // of a `$group`
    struct Script *script; // of a `lua`

    // For a stage that reads from elsewhere: fetches at once all that it has noted while `gathering`.
    bool (*fetch)(Stage *self, Error *error);

    // Set by the pipeline:
    bool gathering;  // `push` only notes what the item will need, and gives no result
    bool rehearsing; // a later stage is gathering, so the item will come again
    Stage *next;
    Buffer *output; // for the stage to build a result in
    Scratch *scratch;
};

// `spec` is an element of the pipeline, such as `{$set: ...}`.
Stage *stage_compile(Compiler *compiler, Value spec, Error *error);

// `call` is the stage's name and what follows it.
typedef Stage *CompileStage(Compiler *compiler, const Field *call, Error *error);

CompileStage group_compile;
CompileStage join_compile;
CompileStage lua_compile;
CompileStage match_compile;
CompileStage plugin_compile;
CompileStage replace_root_compile;
CompileStage unwind_compile;
CompileStage project_compile;
CompileStage set_compile;
CompileStage unset_compile;
