// Sorts entries by their values.
#pragma once

#include "shared/pipeline/lookup.h"

typedef struct {
    uint8_t digits[12];
    uint32_t entry;
} SortedKey;

// Returns `count` of them, which the caller frees. It reads the values in the order given, which had best be
// their order in memory.
SortedKey *key_sort(const uint32_t *entries, size_t count, ValueOfEntry *value_of, const void *context);
