// Makes one partial of those that share a key.
#pragma once

#include "shared/pipeline/grouping.h"
#include "shared/source/source.h"

// Consumes `partials`, which come by key and then in source order. The grouping outlives the result.
Source *gather_open(Source *partials, Grouping *grouping);
