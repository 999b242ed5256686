// Powers, roots and logarithms.
#include <math.h>
#include <stdckdint.h>

#include "shared/pipeline/arithmetic/operand.h"

typedef Decimal OfDecimal(Decimal decimal, _IDEC_round mode, _IDEC_flags *flags);

static Decimal apply(OfDecimal *function, Decimal decimal) {
    return function(decimal, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
}

static bool decimal_is_positive(Decimal decimal) {
    return bid128_quiet_greater(decimal, (Decimal){}, &(_IDEC_flags){});
}

// False if the power is not a whole number that a long holds.
static bool whole_power(int64_t base, int64_t exponent, int64_t *power) {
    if (base >= -1 && base <= 1) {
        *power = exponent == 0 || (base == -1 && exponent % 2 == 0) ? 1 : base;
        return true;
    }
    for (*power = 1; exponent > 0; exponent--) {
        if (ckd_mul(power, *power, base)) {
            return false;
        }
    }
    return exponent == 0;
}

bool step_pow(Operand *left, const Operand *right, Error *error) {
    Kind kind = wider_kind(left, right);
    // The server has an older release of Intel's library, whose powers differ in their last digits.
    if (kind == KIND_DECIMAL) {
        return FAIL(error, ERROR_ITEM,
                    "decimals are not supported; convert with `$toDouble`, or use `$multiply`");
    }
    if (left->real == 0 && right->real < 0) {
        return FAIL(error, ERROR_ITEM, "zero has no negative power");
    }
    int64_t power;
    return kind <= KIND_LONG && whole_power(left->whole, right->whole, &power)
               ? become_whole(left, kind, power)
               : become_double(left, pow(left->real, right->real));
}

bool step_sqrt(Operand *left, const Operand *, Error *error) {
    bool is_decimal = left->kind == KIND_DECIMAL;
    if (is_decimal ? decimal_is_positive(bid128_negate(left->decimal)) : left->real < 0) {
        return FAIL(error, ERROR_ITEM, "expected a number that is not negative, not %g",
                    operand_double(left));
    }
    return is_decimal ? become_decimal(left, apply(bid128_sqrt, left->decimal))
                      : become_double(left, sqrt(left->real));
}

bool step_exp(Operand *left, const Operand *, Error *) {
    return left->kind == KIND_DECIMAL ? become_decimal(left, apply(bid128_exp, left->decimal))
                                      : become_double(left, exp(left->real));
}

// Even a decimal NaN gives a double.
static bool take_logarithm(Operand *number, double (*of_double)(double), OfDecimal *of_decimal,
                           Error *error) {
    if (number->kind == KIND_DECIMAL && decimal_is_positive(number->decimal)) {
        return become_decimal(number, apply(of_decimal, number->decimal));
    }
    double real = operand_double(number);
    return real <= 0 ? FAIL(error, ERROR_ITEM, "expected a positive number, not %g", real)
                     : become_double(number, of_double(real));
}

bool step_ln(Operand *left, const Operand *, Error *error) {
    return take_logarithm(left, log, bid128_log, error);
}

bool step_log10(Operand *left, const Operand *, Error *error) {
    return take_logarithm(left, log10, bid128_log10, error);
}

bool step_log(Operand *left, const Operand *right, Error *error) {
    if (wider_kind(left, right) == KIND_DECIMAL) {
        Decimal number = operand_decimal(left);
        Decimal base = operand_decimal(right);
        if (decimal_is_positive(number) && decimal_is_positive(base) &&
            bid128_quiet_not_equal(base, bid128_from_int32(1), &(_IDEC_flags){})) {
            return become_decimal(left, bid128_div(apply(bid128_log, number), apply(bid128_log, base),
                                                   BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){}));
        }
    }
    double base = operand_double(right);
    if (base <= 0 || base == 1) {
        return FAIL(error, ERROR_ITEM, "the base must be positive and other than 1, not %g", base);
    }
    become_double(left, operand_double(left));
    return step_ln(left, nullptr, error) && become_double(left, left->real / log(base));
}
