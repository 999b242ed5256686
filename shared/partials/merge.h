// Streams a range of keys from the stored runs: one partial for each key, merged in source order.
#pragma once

#include "shared/mongo/connection.h"
#include "shared/pipeline/grouping.h"
#include "shared/source/source.h"
#include "shared/step/assignment.h"

// The assignment's `source` and `level` say which pages; if its context has `first_run` and `last_run`, only
// those of the runs between. Positions are `{id: KEY}`. The arguments outlive the source, which an error
// ends.
Source *merge_open(Connection *connection, const Assignment *assignment, Grouping *grouping, Range range);
