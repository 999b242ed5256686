// The server's order and equality of values, without a collation: 1, 1.0 and NumberDecimal("1.00") are one.
#pragma once

#include "shared/value/value.h"

// Negative, zero or positive.
int value_compare(Value left, Value right);

// Equal for values that compare equal, and the same in every process.
uint64_t value_hash(Value value);

// Faster than value_compare where equal values mostly have the same bytes.
static inline bool value_equal(Value left, Value right) {
    return value_identical(left, right) || value_compare(left, right) == 0;
}

constexpr size_t SORT_PREFIX_BYTES = 96;

// Bytes for sorting many values: where those of two values differ, memcmp orders them as value_compare does.
void value_sort_prefix(Value value, uint8_t bytes[static SORT_PREFIX_BYTES]);
