// Plans what becomes of one level's runs of partial groups: ranges of keys to merge into results or, if a
// merge would hold too many pages at once, sets of neighbouring runs to combine into the next level.
#pragma once

#include "reader_node/step/phase.h"

Planner merge_plan;
