// Partial groups as they are stored between a step's phases.
//
// A *run* is what one commit of a fold, or one combining unit, gave: partials in key order, named by the
// source position where its items begin. It is cut into small *pages*, so that a merge holds one page of each
// run:
//
//   {level, first: {k: KEY}, run: POSITION, last: {k: KEY}, size, data: the partials end to end}
#pragma once

#include "shared/pipeline/pipeline.h"
#include "shared/value/buffer.h"

constexpr size_t PAGE_BYTES = 8 << 10;

// The keys of the index by which pages are read. It holds all but their data.
bson_t *pages_index();

// The order of that index within a level.
bson_t *pages_order();

// Set the first four fields; the rest start as zeros.
typedef struct {
    int64_t level;
    Value run;
    Emit emit; // takes each page
    void *context;

    Buffer partials;
    size_t last_offset;
} Spill;

void spill_release(Spill *spill);

// An Emit, whose context is the Spill. Partials come in key order.
bool spill_add(void *context, Value partial, Error *error);

// Emits the page in hand.
bool spill_flush(Spill *spill, Error *error);
