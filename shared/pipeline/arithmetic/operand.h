// A value as arithmetic sees it, and the steps that operators take with it.
#pragma once

#include "shared/base/error.h"
#include "shared/value/decimal.h"

// Of two numbers, the later kind is the wider.
typedef enum : uint8_t {
    KIND_INT, // becomes a long at the end if it has outgrown 32 bits
    KIND_LONG,
    KIND_DOUBLE,
    KIND_DECIMAL,
    KIND_DATE,
    KIND_OTHER,
    KIND_NULL, // also missing and undefined
} Kind;

typedef struct {
    Kind kind;
    bool has_decimal; // also for a constant of another kind, which is thus converted only once
    bson_type_t type; // as it was read
    int64_t whole;    // of an int, a long or a date
    double real;      // of an int, a long or a double
    Decimal decimal;
} Operand;

static inline Decimal operand_decimal(const Operand *number) {
    if (number->has_decimal) {
        return number->decimal;
    }
    return number->kind == KIND_DOUBLE ? decimal_of_double(number->real) : bid128_from_int64(number->whole);
}

static inline double operand_double(const Operand *number) {
    return number->kind == KIND_DECIMAL
               ? bid128_to_binary64(number->decimal, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){})
               : number->real;
}

static inline Kind wider_kind(const Operand *left, const Operand *right) {
    return MAX(left->kind, right->kind);
}

// These three are true, so that a step can end with `return become_double(...)`.
static inline bool become_whole(Operand *operand, Kind kind, int64_t whole) {
    operand->kind = kind;
    operand->has_decimal = false;
    operand->whole = whole;
    operand->real = (double)whole;
    return true;
}

static inline bool become_double(Operand *operand, double real) {
    operand->kind = KIND_DOUBLE;
    operand->has_decimal = false;
    operand->real = real;
    return true;
}

static inline bool become_decimal(Operand *operand, Decimal decimal) {
    operand->kind = KIND_DECIMAL;
    operand->has_decimal = true;
    operand->decimal = decimal;
    return true;
}

// Replaces `left` with the result. Both are of kinds that the operator takes.
typedef bool Step(Operand *left, const Operand *right, Error *error);

Step step_add, step_subtract, step_multiply, step_divide, step_mod;
Step step_round, step_trunc;
Step step_pow, step_log;
Step step_bit_and, step_bit_or, step_bit_xor;

// These ignore `right`.
Step step_abs, step_ceil, step_floor;
Step step_sqrt, step_exp, step_ln, step_log10;
Step step_bit_not;
