// A stretch of a source, in the source's order: from one position, up to but not including another.
//
// A position is a document that only the source understands, such as `{id: ...}`. An empty one is the
// source's start as `from` and its end as `to`. Positions are never ordered outside the server, only checked
// for being the same bytes, so any mix of types and any collation works.
#pragma once

#include "shared/value/value.h"

typedef struct {
    Value from;
    Value to;
} Range;

// The empty position.
extern const Value POSITION_OPEN;

// From a document's fields `from` and `to`.
Range range_from(Value document);
void range_append_to(bson_t *document, Range range);
