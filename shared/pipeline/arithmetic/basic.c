// The four operations, and the remainder. Whole numbers that overflow a long go on as doubles.
#include <math.h>
#include <stdckdint.h>

#include "shared/pipeline/arithmetic/operand.h"

static bool fail_date_range(Error *error) {
    return FAIL(error, ERROR_ITEM, "the milliseconds do not fit in 64 bits");
}

// A double's half rounds away from zero, and a decimal's to even.
static bool read_milliseconds(const Operand *operand, int64_t *milliseconds) {
    _IDEC_flags flags = 0;
    switch (operand->kind) {
    case KIND_DOUBLE:
        *milliseconds = llround(operand->real);
        return operand->real >= -0x1p63 && operand->real < 0x1p63;
    case KIND_DECIMAL:
        *milliseconds = bid128_to_int64_rnint(operand->decimal, &flags);
        return flags == BID_EXACT_STATUS;
    default:
        *milliseconds = operand->whole;
        return true;
    }
}

static bool add_with_date(Operand *left, const Operand *right, Error *error) {
    if (left->kind == right->kind) {
        return FAIL(error, ERROR_ITEM, "only one argument may be a date");
    }
    int64_t sum;
    int64_t other;
    return read_milliseconds(left, &sum) && read_milliseconds(right, &other) && !ckd_add(&sum, sum, other)
               ? become_whole(left, KIND_DATE, sum)
               : fail_date_range(error);
}

bool step_add(Operand *left, const Operand *right, Error *error) {
    Kind kind = wider_kind(left, right);
    int64_t sum;
    if (kind <= KIND_LONG && !ckd_add(&sum, left->whole, right->whole)) {
        return become_whole(left, kind, sum);
    }
    if (kind <= KIND_DOUBLE) {
        return become_double(left, left->real + right->real);
    }
    return kind == KIND_DECIMAL
               ? become_decimal(left, decimal_add(operand_decimal(left), operand_decimal(right)))
               : add_with_date(left, right, error);
}

static bool subtract_with_date(Operand *left, const Operand *right, Error *error) {
    if (left->kind != KIND_DATE) {
        return FAIL(error, ERROR_ITEM, "a date cannot be taken from a number");
    }
    int64_t span;
    return read_milliseconds(right, &span) && !ckd_sub(&span, left->whole, span)
               ? become_whole(left, right->kind == KIND_DATE ? KIND_LONG : KIND_DATE, span)
               : fail_date_range(error);
}

bool step_subtract(Operand *left, const Operand *right, Error *error) {
    Kind kind = wider_kind(left, right);
    int64_t difference;
    if (kind <= KIND_LONG && !ckd_sub(&difference, left->whole, right->whole)) {
        return become_whole(left, kind, difference);
    }
    if (kind <= KIND_DOUBLE) {
        return become_double(left, left->real - right->real);
    }
    if (kind == KIND_DATE) {
        return subtract_with_date(left, right, error);
    }
    Decimal opposite = operand_decimal(right);
    opposite.w[1] ^= bid128_isNaN(opposite) ? 0 : DECIMAL_SIGN;
    return become_decimal(left, decimal_add(operand_decimal(left), opposite));
}

bool step_multiply(Operand *left, const Operand *right, Error *) {
    Kind kind = wider_kind(left, right);
    if (kind == KIND_DECIMAL) {
        return become_decimal(left, decimal_multiply(operand_decimal(left), operand_decimal(right)));
    }
    // The product in doubles runs alongside from the start, so it keeps its roundings and its -0.
    left->real *= right->real;
    left->kind = kind == KIND_DOUBLE || ckd_mul(&left->whole, left->whole, right->whole) ? KIND_DOUBLE : kind;
    return true;
}

static bool check_divisor(const Operand *divisor, Error *error) {
    bool is_zero = divisor->kind == KIND_DECIMAL ? bid128_isZero(divisor->decimal) : divisor->real == 0;
    return !is_zero || FAIL(error, ERROR_ITEM, "cannot divide by zero");
}

bool step_divide(Operand *left, const Operand *right, Error *error) {
    if (!check_divisor(right, error)) {
        return false;
    }
    return wider_kind(left, right) == KIND_DECIMAL
               ? become_decimal(left, bid128_div(operand_decimal(left), operand_decimal(right),
                                                 BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){}))
               : become_double(left, left->real / right->real);
}

bool step_mod(Operand *left, const Operand *right, Error *error) {
    if (!check_divisor(right, error)) {
        return false;
    }
    Kind kind = wider_kind(left, right);
    switch (kind) {
    case KIND_DECIMAL:
        return become_decimal(left,
                              bid128_fmod(operand_decimal(left), operand_decimal(right), &(_IDEC_flags){}));
    case KIND_DOUBLE:
        return become_double(left, fmod(left->real, right->real));
    default:
        // The least long divided by -1 would trap.
        return become_whole(left, kind, right->whole == -1 ? 0 : left->whole % right->whole);
    }
}
