#include "shared/value/decimal.h"

#include <math.h>

// The upper word holds the sign, then the biased exponent, then the top of the coefficient.
constexpr int EXPONENT_SHIFT = 49;
constexpr int EXPONENT_BIAS = 6176;
constexpr int MAX_BIASED_EXPONENT = 12287;

// The product of two coefficients below this has at most 34 digits.
constexpr uint64_t SHORT_LIMIT = UINT64_C(1) << 56;

static int biased_exponent(Decimal decimal) {
    return (int)((decimal.w[1] & ~DECIMAL_SIGN) >> EXPONENT_SHIFT);
}

static bool is_short(Decimal decimal) {
    return decimal.w[0] < SHORT_LIMIT && decimal.w[1] << (64 - EXPONENT_SHIFT) == 0 &&
           biased_exponent(decimal) <= MAX_BIASED_EXPONENT;
}

Decimal decimal_power_of_ten(int exponent) {
    return (Decimal){{1, (uint64_t)(exponent + EXPONENT_BIAS) << EXPONENT_SHIFT}};
}

Decimal decimal_padded(Decimal decimal) {
    // The zero with the least exponent.
    return bid128_add(decimal, (Decimal){}, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
}

Decimal decimal_of_double(double real) {
    constexpr uint64_t SIXTEEN_DIGITS = 1'000'000'000'000'000;
    _IDEC_flags flags = 0;
    Decimal full = binary64_to_bid128(real, BID_ROUNDING_TO_NEAREST, &flags);
    if (real == 0 || !isfinite(real)) {
        return full;
    }
    int last = bid128_ilogb(full, &flags) - 14;
    Decimal cut = bid128_quantize(full, decimal_power_of_ten(last), BID_ROUNDING_TO_NEAREST, &flags);
    return cut.w[0] < SIXTEEN_DIGITS
               ? cut
               : bid128_quantize(full, decimal_power_of_ten(last + 1), BID_ROUNDING_TO_NEAREST, &flags);
}

Decimal decimal_multiply(Decimal left, Decimal right) {
    int exponent = biased_exponent(left) + biased_exponent(right) - EXPONENT_BIAS;
    if (!is_short(left) || !is_short(right) || exponent < 0 || exponent > MAX_BIASED_EXPONENT) {
        return bid128_mul(left, right, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
    }
    unsigned _BitInt(128) product = (unsigned _BitInt(128))left.w[0] * right.w[0];
    uint64_t sign = (left.w[1] ^ right.w[1]) & DECIMAL_SIGN;
    return (Decimal){
        {(uint64_t)product, sign | (uint64_t)exponent << EXPONENT_SHIFT | (uint64_t)(product >> 64)}};
}

// Appends zeros to the coefficient, while it stays short, until the exponent is down to `exponent`.
static Decimal lowered(Decimal decimal, int exponent) {
    while (biased_exponent(decimal) > exponent && decimal.w[0] < SHORT_LIMIT) {
        decimal.w[0] *= 10;
        decimal.w[1] -= UINT64_C(1) << EXPONENT_SHIFT;
    }
    return decimal;
}

Decimal decimal_add_unlike(Decimal left, Decimal right) {
    if (is_short(left) && is_short(right) && abs(biased_exponent(left) - biased_exponent(right)) < 18) {
        Decimal ours = lowered(left, biased_exponent(right));
        Decimal theirs = lowered(right, biased_exponent(left));
        if (biased_exponent(ours) == biased_exponent(theirs)) {
            return decimal_add_alike(ours, theirs);
        }
    }
    return bid128_add(left, right, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
}
