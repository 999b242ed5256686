// The inside of a Grouping, which is also the `$group` stage.
#pragma once

#include "shared/pipeline/group/group.h"
#include "shared/pipeline/grouping.h"
#include "shared/pipeline/lookup.h"
#include "shared/pipeline/stage/stage.h"

struct Grouping {
    Stage base;
    const Expression *key;
    Value empty_key; // if not missing, it stands for the key `{}`
    Layout layout;

    // Folding:
    Value *arguments; // of the item in hand, one for each column
    int64_t folded;
    Arena arena;
    Lookup groups; // an entry is a group's place
    Buffer places; // of the groups, from the oldest

    Group *merging; // nullptr between merges
    Arena merge_arena;
    Buffer merged;

    Arena finish_arena;
};

// The stage's `push`.
bool grouping_fold(Stage *self, Value item, Error *error);

// Pushes the partial's result to the next stage.
bool grouping_finish(Grouping *grouping, Value partial, Error *error);
