// decimal128 through Intel's library, whose bit layout is BSON's own.
#pragma once

#include <bid_conf.h>
#include <bid_functions.h>

#include "shared/value/number.h"

typedef BID_UINT128 Decimal;

static inline Decimal decimal_read(const uint8_t *bytes) {
    return (Decimal){{read_uint64(bytes), read_uint64(bytes + 8)}};
}

// Of any number. A double is rounded to 34 digits.
Decimal number_decimal(Value number);

// Every NaN gets the same bits.
Number number_of_decimal(Decimal decimal);

// Amounts of money mostly share their exponent, and then add as integers.
static inline Decimal decimal_add(Decimal left, Decimal right) {
    constexpr uint64_t SIGN = UINT64_C(1) << 63;
    constexpr uint64_t UPPER_DIGITS = (UINT64_C(1) << 49) - 1;
    constexpr uint64_t SPECIAL = UINT64_C(3) << 61; // infinities, NaNs and oversized coefficients
    uint64_t exponent = left.w[1] & ~SIGN;
    if (exponent != (right.w[1] & ~SIGN) || (exponent & UPPER_DIGITS) || exponent >= SPECIAL ||
        (left.w[0] | right.w[0]) >> 62) {
        return bid128_add(left, right, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
    }
    int64_t total = ((int64_t)left.w[0] * (1 - (2 * (int64_t)(left.w[1] >> 63)))) +
                    ((int64_t)right.w[0] * (1 - (2 * (int64_t)(right.w[1] >> 63))));
    uint64_t sign = ((uint64_t)total | (left.w[1] & right.w[1])) & SIGN;
    return (Decimal){{(uint64_t)llabs(total), sign | exponent}};
}
