// The four BSON number types, seen as one line of numbers.
#pragma once

#include "shared/value/value.h"

constexpr size_t NUMBER_KEY_BYTES = 17;

#define THREE_WAY(left, right) (((left) > (right)) - ((left) < (right)))

static inline bool value_is_number(Value value) {
    return value.type == BSON_TYPE_INT32 || value.type == BSON_TYPE_INT64 || value.type == BSON_TYPE_DOUBLE ||
           value.type == BSON_TYPE_DECIMAL128;
}

// A computed number, which holds its own bytes.
typedef struct {
    uint8_t bytes[16];
    uint32_t size;
    bson_type_t type;
} Number;

static inline Value number_value(const Number *number) {
    return (Value){number->bytes, number->size, number->type};
}

// An int if it fits, else a long.
Number number_of_whole(int64_t whole);

Number number_of_long(int64_t whole);

// Every NaN gets the same bits, since the processor's depend on the order of operands.
Number number_of_double(double real);

// The nearest double.
double number_double(Value number);

// The greatest double that is not above `number`. Returns whether the two compare equal.
bool number_floor(Value number, double *floor);

// Negative, zero or positive, with no rounding. NaN equals itself and is below every other number; -0 equals
// 0.
int number_compare(Value left, Value right);

bool number_is_zero(Value number);

// Writes bytes that are the same for numbers that compare equal, and returns how many.
size_t number_key(Value number, uint8_t key[static NUMBER_KEY_BYTES]);
