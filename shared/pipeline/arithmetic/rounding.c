// `$abs`, `$ceil`, `$floor`, `$round` and `$trunc`, which keep the type of their argument if they can.
#include <math.h>

#include "shared/pipeline/arithmetic/operand.h"

constexpr int LEAST_PLACE = -20;
constexpr int GREATEST_PLACE = 100;

static bool fail_long_range(Error *error) {
    return FAIL(error, ERROR_ITEM, "the result does not fit in a long");
}

bool step_abs(Operand *left, const Operand *, Error *error) {
    switch (left->kind) {
    case KIND_DECIMAL:
        return become_decimal(left, bid128_abs(left->decimal));
    case KIND_DOUBLE:
        return become_double(left, fabs(left->real));
    default:
        return left->whole == INT64_MIN ? fail_long_range(error)
                                        : become_whole(left, left->kind, llabs(left->whole));
    }
}

// NaN if that would take more than 34 digits.
static Decimal quantize(Decimal decimal, int place, _IDEC_round mode) {
    return bid128_quantize(decimal, decimal_power_of_ten(-place), mode, &(_IDEC_flags){});
}

static bool make_whole(Operand *number, double (*of_double)(double), _IDEC_round mode) {
    if (number->kind == KIND_DECIMAL) {
        return become_decimal(number, quantize(number->decimal, 0, mode));
    }
    return number->kind != KIND_DOUBLE || become_double(number, of_double(number->real));
}

bool step_ceil(Operand *left, const Operand *, Error *) {
    return make_whole(left, ceil, BID_ROUNDING_UP);
}

bool step_floor(Operand *left, const Operand *, Error *) {
    return make_whole(left, floor, BID_ROUNDING_DOWN);
}

static bool read_place(const Operand *operand, int *place, Error *error) {
    _IDEC_flags flags = 0;
    double real =
        operand->kind == KIND_DECIMAL ? bid128_to_int32_xint(operand->decimal, &flags) : operand->real;
    if (flags == BID_EXACT_STATUS && real >= LEAST_PLACE && real <= GREATEST_PLACE && real == (int)real) {
        *place = (int)real;
        return true;
    }
    return FAIL(error, ERROR_ITEM, "the place must be a whole number from %d to %d, not %g", LEAST_PLACE,
                GREATEST_PLACE, operand_double(operand));
}

static Decimal round_decimal(Decimal decimal, int place, _IDEC_round mode) {
    Decimal rounded = quantize(decimal, place, mode);
    return bid128_isNaN(rounded) ? decimal_padded(decimal) : rounded;
}

static double round_double(double real, int place, _IDEC_round mode) {
    static const double SCALES[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    if (place >= 0 && place < (int)G_N_ELEMENTS(SCALES)) {
        // Scaling may round onto the point at which the result changes, but never across it.
        double scaled = real * SCALES[place];
        double whole = mode == BID_ROUNDING_TO_ZERO ? trunc(scaled) : rint(scaled);
        double turning_point = mode == BID_ROUNDING_TO_ZERO ? 0 : 0.5;
        if (fabs(scaled) < 0x1p52 && fabs(scaled - whole) != turning_point) {
            return whole / SCALES[place];
        }
    }
    _IDEC_flags flags = 0;
    Decimal decimal = binary64_to_bid128(real, BID_ROUNDING_TO_NEAREST, &flags);
    return bid128_to_binary64(round_decimal(decimal, place, mode), BID_ROUNDING_TO_NEAREST, &flags);
}

static bool round_whole(Operand *number, int place, _IDEC_round mode, Error *error) {
    _IDEC_flags flags = 0;
    int64_t whole = bid128_to_int64_int(quantize(operand_decimal(number), place, mode), &flags);
    if (number->kind == KIND_INT && whole < INT32_MIN) {
        whole = (int32_t)whole; // the server widens an int only at the upper end
    }
    return flags == BID_EXACT_STATUS ? become_whole(number, number->kind, whole) : fail_long_range(error);
}

static bool round_to_place(Operand *number, const Operand *where, _IDEC_round mode, Error *error) {
    int place;
    if (!read_place(where, &place, error)) {
        return false;
    }
    switch (number->kind) {
    case KIND_DECIMAL:
        return become_decimal(number, round_decimal(number->decimal, place, mode));
    case KIND_DOUBLE:
        return become_double(number, round_double(number->real, place, mode));
    default:
        return place >= 0 || round_whole(number, place, mode, error);
    }
}

bool step_round(Operand *left, const Operand *right, Error *error) {
    return round_to_place(left, right, BID_ROUNDING_TO_NEAREST, error);
}

bool step_trunc(Operand *left, const Operand *right, Error *error) {
    return round_to_place(left, right, BID_ROUNDING_TO_ZERO, error);
}
