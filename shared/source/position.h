// Positions in a collection's source order, which is that of one field and then `_id`, and the filters for
// what lies between them. `field` is nullptr for `_id` alone.
//
//   {id: I}            by `_id`, before I
//   {value: V}         before all documents whose field is V
//   {value: V, id: I}  among those, before I
#pragma once

#include "shared/step/range.h"

// The field as an index sees it: missing and undefined are null. An undefined `_id`, a group's, stays so.
Value position_value(const char *field, Value item);

// The position before this item.
bson_t *position_of(const char *field, Value item);

// The position before the items with this value.
bson_t *position_at(const char *field, Value value);

typedef struct {
    Value value; // missing if there is no bound
    bool inclusive;
} Edge;

// Matches the values between the edges in the order of an index, across all types.
bson_t *filter_between(const char *field, Edge lower, Edge upper);

// For a range by `_id` alone.
bson_t *filter_of_id_range(Range range);

// Both tell a type by what compares with the value, so numbers are one type, and an index can answer.
bson_t *filter_of_type(const char *field, Value value);
bson_t *filter_of_other_types(const char *field, Value value);

// Matches what both do, and consumes both.
bson_t *filter_both(bson_t *one, bson_t *other);
