// Streams a range of a collection in source order. A cursor that is killed or cut off is opened again where
// it was, so the caller sees each document once.
#pragma once

#include "shared/source/source.h"
#include "shared/source/stream.h"
#include "shared/step/assignment.h"
#include "shared/step/definition.h"

// All that it points to outlives the scan.
typedef struct {
    Connection *connection;
    Place place;
    ReadFrom from;
    Value filter;       // may be missing
    Value projection;   // may be missing; it keeps `_id` and `field`
    const char *field;  // as in position.h
    Value index;        // {name, key} of an index that starts with `field`
    bool sorts_matches; // with no field: the server reads all in its natural order, and sorts what matches
    int64_t retry_limit;
    int64_t wanted_items; // as in a Stream, like the next
    size_t batch_bytes;
} ScanSpec;

Source *scan_open(const ScanSpec *spec, Range range);

// A scan of the step's own source.
Source *scan_open_step(const StepDefinition *step, const Assignment *assignment, Range range, Error *error);

// Whether the index finds a range of `_id`s among the documents of one value without reading the others.
static inline bool scan_index_has_ids(Value index) {
    return !value_missing(value_at_path(index, "key._id"));
}

// The field that comes before `_id` in the step's source order, or nullptr.
const char *scan_order_field(const StepDefinition *step);
