// Finds the item that kills workers. A unit whose worker has died leaves a trail in its receipt as it is
// processed: first of the span of items that it is in, and after a death there, of each item in that span.
// Two deaths at the same item name it. A worker that is killed for other reasons does not die there twice.
#pragma once

#include "shared/receipt/claim.h"

typedef struct {
    Claim *claim;
    bool active;
    // Where the last attempt died. Items are numbered from the unit's start.
    int64_t fatal_item;
    int64_t fatal_span; // 0 if it left no trail
    int64_t deaths;     // at that one item
    int64_t next_mark;
} Trail;

Trail trail_new(Claim *claim, int64_t losses);

// Before each item. Fails with ERROR_ITEM rather than go on to one that is known to kill.
bool trail_before_item(Trail *trail, int64_t number, Error *error);

// Before writing, which is no one item's doing.
bool trail_before_write(Trail *trail, Error *error);
