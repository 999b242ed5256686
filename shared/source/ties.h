// The documents that share one value of the field. An index gives them in no fixed order, so they are sorted
// by `_id` here. It starts as `(Ties){}`.
#pragma once

#include "shared/value/buffer.h"

typedef struct {
    Buffer documents;
    GArray *offsets; // in the order of giving
    guint given;
} Ties;

void ties_release(Ties *ties);
void ties_clear(Ties *ties);

// False, with nothing added, if there are too many to hold.
bool ties_add(Ties *ties, Value document);

void ties_sort(Ties *ties);

// Missing after the last.
Value ties_take(Ties *ties);
