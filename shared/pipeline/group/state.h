// The inside of a Grouping, which is also the `$group` stage.
#pragma once

#include "shared/pipeline/group/group.h"
#include "shared/pipeline/grouping.h"
#include "shared/pipeline/lookup.h"
#include "shared/pipeline/stage/stage.h"

typedef enum {
    FOLD_AT_ONCE,
    FOLD_LATER, // once the item has passed whole
    FOLD_NEVER, // too much is pending, so the rest of the item is only checked
} FoldMode;

struct Grouping {
    Stage base;
    const Expression *key;
    Value empty_key; // if not missing, it stands for the key `{}`
    Layout layout;

    // Folding:
    Value *arguments; // of the item in hand, one for each column
    FoldMode mode;
    Buffer pending; // for each part of the item in hand: its growth, key and arguments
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

// Pushes an item to `first`, where stages may multiply it, and folds all of its parts or none. Their keys and
// arguments wait until the last has passed. If those take too much memory, the item is pushed twice instead.
bool grouping_fold_whole(Grouping *grouping, Stage *first, Value item, Error *error);

// Pushes the partial's result to the next stage.
bool grouping_finish(Grouping *grouping, Value partial, Error *error);
