// The state of a `$group`. Items fold into the groups in hand, which drain as partials. The partials of one
// key merge, in source order, and pipeline_finish turns a partial into results. Folding, merging and
// finishing share no memory, so they may interleave.
//
// A partial is a document of at most 15 MiB whose first field is `_id`, the key. group/partial.h has the
// rest.
#pragma once

#include "shared/pipeline/pipeline.h"

// How many documents have been folded. It only grows.
int64_t grouping_folded(const Grouping *grouping);

// The heap that the groups in hand take, in constant time; 0 if there are none. Draining takes 32 more bytes
// for each group, and a copy of one.
size_t grouping_bytes(const Grouping *grouping);

// Emits a partial for each group in hand, in the order of their keys. Even on failure none is left in hand.
bool grouping_drain(Grouping *grouping, Emit emit, void *context, Error *error);

// Forgets the groups in hand, and a merge in progress.
void grouping_clear(Grouping *grouping);

// Adds the next partial of the key being merged, and copies what it needs. A group that grows too large or
// a damaged partial is ERROR_PERMANENT, and ends the merge.
bool grouping_merge(Grouping *grouping, Value partial, Error *error);

// Ends the merge. The partial is valid until the next grouping_merge or grouping_clear.
bool grouping_take_merged(Grouping *grouping, Value *partial, Error *error);
