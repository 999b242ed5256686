// Each unit costs a claim, a cursor and a commit, which is more than the items of a small partition do. So
// small neighbours go out as one unit, a bundle, unless something must see them apart.
#pragma once

#include "reader_node/delivery/chunk.h"
#include "reader_node/step/shift.h"

// Appends what remains of the plan, as chunks with no items.
void bundle_ranges(const Shift *shift, GPtrArray *chunks);

// An assignment's `bundle`; empty if the chunk is none.
bson_t *bundle_members(const Plan *plan, const Chunk *chunk);

// The name of the chunk's partition, or "FIRST to LAST"; nullptr if they have none. The caller frees it.
char *bundle_name(const Plan *plan, const Chunk *chunk);
