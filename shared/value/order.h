// The server's order and equality of values, without a collation: 1, 1.0 and NumberDecimal("1.00") are one.
#pragma once

#include "shared/value/value.h"

// Negative, zero or positive.
int value_compare(Value left, Value right);

// Equal for values that compare equal, and the same in every process.
uint64_t value_hash(Value value);
