#pragma once

#include "shared/mongo/store.h"

// For a larger share of the collection, $sample reads and sorts all of it.
constexpr int64_t LEAST_ITEMS_PER_SAMPLED = 21;

// About how many documents match, from the collection's size and a sample; -1 if the server cannot tell.
int64_t estimate_items(Collection source, Value filter);
