// decimal128 through Intel's library, whose bit layout is BSON's own.
#pragma once

#include <bid_conf.h>
#include <bid_functions.h>

#include "shared/value/number.h"

typedef BID_UINT128 Decimal;

constexpr uint64_t DECIMAL_SIGN = UINT64_C(1) << 63; // in the upper word

static inline Decimal decimal_read(const uint8_t *bytes) {
    return (Decimal){{read_uint64(bytes), read_uint64(bytes + 8)}};
}

// Of any number. A double is rounded to 34 digits.
Decimal number_decimal(Value number);

// With exactly 15 digits, as in the server's arithmetic and conversions.
Decimal decimal_of_double(double real);

// Every NaN gets the same bits.
Number number_of_decimal(Decimal decimal);

// With a coefficient of 1.
Decimal decimal_power_of_ten(int exponent);

// The same number with as many digits as there is room for, so that 0.1 and 0.10 get the same bits.
Decimal decimal_padded(Decimal decimal);

Decimal decimal_multiply(Decimal left, Decimal right);

// The two halves of decimal_add. The first needs one exponent, and coefficients below 2^62.
static inline Decimal decimal_add_alike(Decimal left, Decimal right) {
    int64_t total = ((int64_t)left.w[0] * (1 - (2 * (int64_t)(left.w[1] >> 63)))) +
                    ((int64_t)right.w[0] * (1 - (2 * (int64_t)(right.w[1] >> 63))));
    uint64_t sign = ((uint64_t)total | (left.w[1] & right.w[1])) & DECIMAL_SIGN;
    return (Decimal){{(uint64_t)llabs(total), sign | (left.w[1] & ~DECIMAL_SIGN)}};
}

Decimal decimal_add_unlike(Decimal left, Decimal right);

// Amounts of money mostly share their exponent, and then add as integers.
static inline Decimal decimal_add(Decimal left, Decimal right) {
    constexpr uint64_t UPPER_DIGITS = (UINT64_C(1) << 49) - 1;
    constexpr uint64_t SPECIAL = UINT64_C(3) << 61; // infinities, NaNs and oversized coefficients
    uint64_t exponent = left.w[1] & ~DECIMAL_SIGN;
    if (exponent != (right.w[1] & ~DECIMAL_SIGN) || (exponent & UPPER_DIGITS) || exponent >= SPECIAL ||
        (left.w[0] | right.w[0]) >> 62) {
        return decimal_add_unlike(left, right);
    }
    return decimal_add_alike(left, right);
}
