// A map from values to values that holds copies of both. Keys that compare equal are one. It starts as
// `(Memo){}`.
#pragma once

#include "shared/pipeline/lookup.h"

typedef struct {
    Arena arena;
    Lookup lookup;
} Memo;

// Both stay where they are until the memo is cleared.
typedef struct {
    Value key;
    Value value;
} Pair;

void memo_release(Memo *memo);
void memo_clear(Memo *memo);

// Missing if the key is not there.
Value memo_get(const Memo *memo, Value key);

// Adds a key that is not there.
Pair memo_put(Memo *memo, Value key, Value value);
