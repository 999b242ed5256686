// The four BSON number types, seen as one line of numbers.
#pragma once

#include "shared/value/value.h"

constexpr size_t NUMBER_KEY_BYTES = 17;

#define THREE_WAY(left, right) (((left) > (right)) - ((left) < (right)))

static inline bool value_is_number(Value value) {
    return value.type == BSON_TYPE_INT32 || value.type == BSON_TYPE_INT64 || value.type == BSON_TYPE_DOUBLE ||
           value.type == BSON_TYPE_DECIMAL128;
}

// Negative, zero or positive, with no rounding. NaN equals itself and is below every other number; -0 equals
// 0.
int number_compare(Value left, Value right);

bool number_is_zero(Value number);

// Writes bytes that are the same for numbers that compare equal, and returns how many.
size_t number_key(Value number, uint8_t key[static NUMBER_KEY_BYTES]);
