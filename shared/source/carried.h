// The items that came with a chunk.
#pragma once

#include "shared/source/source.h"

// `items` outlives the source, which leaves out the first `skipped` of them.
Source *carried_open(GBytes *items, int64_t skipped);
