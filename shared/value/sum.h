// A sum of BSON numbers, with the server's precision and types. It starts as `(Sum){}`.
#pragma once

#include "shared/value/number.h"

constexpr size_t MAX_SUM_TERMS = 4;

typedef enum : uint8_t {
    SUM_INT,
    SUM_LONG,
    SUM_DOUBLE,
} SumWidth;

typedef struct {
    // Ints, longs and doubles add up to `high + low`, which holds about 106 bits. `high` is always the
    // nearest double, so that the order of adding does not show while those bits suffice.
    double high;
    double low;
    uint64_t decimal[2];
    SumWidth width; // of the widest of them
    bool has_decimal;
} Sum;

// Ignores anything but a number, and returns whether it was one.
bool sum_add(Sum *sum, Value value);

void sum_merge(Sum *sum, const Sum *other);

// Of the widest type that was added, or wider if it does not fit: int, long, double.
Number sum_total(const Sum *sum);

// A decimal if one was added, else a double. `count` is positive.
Number sum_mean(const Sum *sum, int64_t count);

// The whole state, for storing. It is one number if adding that to an empty sum restores it. Otherwise it is
// the width as an int, `high`, `low`, and the decimal if there is one. Returns how many terms there are.
size_t sum_to_terms(const Sum *sum, Number terms[static MAX_SUM_TERMS]);

// False if the terms are not of that form.
bool sum_from_terms(Sum *sum, const Value *terms, size_t count);
