// A group as it is stored between runs: `{_id: KEY, "0": STATE, "1": STATE, ...}`, with a state for each
// accumulator in the order of the stage.
//
//   $count, $sum: 1            the count, an int or a long
//   $sum                       its one term, or [TERM, ...]; see sum_to_terms
//   $avg                       [count, TERM, ...]
//   $stdDevPop, $stdDevSamp    [count, mean, sum of squared distances]
//   $min, $max, $first, $last  the result so far
//   $push, $addToSet           the result so far
#pragma once

#include "shared/pipeline/group/group.h"

// These replace what `output` held.
Value partial_write(const Layout *layout, const Group *group, const Arena *arena, Buffer *output);
Value partial_write_result(const Layout *layout, const Group *group, const Arena *arena, Buffer *output);

// Adds a partial to `*group`. If that is nullptr, it resets the arena and starts the group there.
bool partial_merge(const Layout *layout, Group **group, Arena *arena, Value partial, Error *error);
