#pragma once

#include "shared/mongo/store.h"

// For a larger share of the collection, $sample reads and sorts all of it.
constexpr int64_t LEAST_ITEMS_PER_SAMPLED = 21;

// About how many documents match, from the collection's size and a sample; -1 if the server cannot tell.
int64_t estimate_items(Collection source, Value filter);

// The size of a sample, up to `most`, that does not make the server read a large collection through.
int64_t estimate_sample_size(int64_t total, int64_t most);

typedef struct {
    int64_t total;   // documents in the collection
    int64_t sampled; // all of them, if they are few
    int64_t matched;
    int64_t matched_bytes;
} Estimate;

// Fails as ERROR_PERMANENT if the filter cannot follow a sample, as with $text and $where.
bool estimate_size(Collection source, Value filter, Estimate *estimate, Error *error);
