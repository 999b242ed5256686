#pragma once

#include "shared/mongo/store.h"

// About how many documents match, from the collection's size and a sample; -1 if the server cannot tell.
int64_t estimate_items(Collection source, Value filter);
