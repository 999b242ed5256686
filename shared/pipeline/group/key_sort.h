// Sorts the entries of a lookup by their values.
#pragma once

#include "shared/pipeline/lookup.h"

typedef struct {
    uint8_t digits[12];
    uint32_t entry;
} SortedKey;

// Returns `lookup->count` of them, which the caller frees.
SortedKey *key_sort(const Lookup *lookup, const Arena *arena, ValueOfEntry *value_of, const void *context);
