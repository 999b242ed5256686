// Merges the partial groups of a sample's partitions, in memory.
#pragma once

#include "shared/step/definition.h"
#include "shared/work/tray.h"

// `partials` are bson_t, in source order, and get sorted. It counts all groups, and puts the first `most` on
// the tray.
bool sample_groups_merge(const StepDefinition *step, GPtrArray *partials, int64_t most, Tray *tray,
                         int64_t *count, Error *error);
