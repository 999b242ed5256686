// The stage that applies a tree of rules to each item.
#pragma once

#include "shared/pipeline/stage/rule.h"
#include "shared/pipeline/stage/stage.h"

// What becomes of the fields that no rule names.
typedef enum {
    OTHERS_KEPT,
    OTHERS_DROPPED,
} Others;

Stage *reshape_new(Compiler *compiler, Rule *root, Others others);
