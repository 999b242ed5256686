#include "shared/value/sum.h"

#include <math.h>

#include "shared/value/decimal.h"

// Any two whole numbers below this add up exactly in one double.
constexpr double SMALL = 0x1p52;

typedef signed _BitInt(128) Wide;

static bool is_small_and_whole(const Sum *sum) {
    return sum->width != SUM_DOUBLE && sum->low == 0 && fabs(sum->high) < SMALL;
}

static bool binary_part_is_zero(const Sum *sum) {
    return sum->high == 0 && sum->low == 0;
}

static Decimal decimal_part(const Sum *sum) {
    return (Decimal){{sum->decimal[0], sum->decimal[1]}};
}

// Knuth's two-sum: returns the rounded sum, and what the rounding lost.
static double two_sum(double left, double right, double *lost) {
    double rounded = left + right;
    double left_share = rounded - right;
    *lost = (left - left_share) + (right - (rounded - left_share));
    return rounded;
}

static void add_double(Sum *sum, double real) {
    double lost;
    double rounded = two_sum(sum->high, real, &lost);
    sum->high = isfinite(lost) ? two_sum(rounded, lost + sum->low, &sum->low) : rounded;
    sum->low = isfinite(sum->high) && isfinite(lost) ? sum->low : 0;
}

static void add_whole(Sum *sum, int64_t whole) {
    if (is_small_and_whole(sum) && fabs((double)whole) < SMALL) {
        sum->high += (double)whole;
        return;
    }
    int64_t lower = whole % (INT64_C(1) << 32);
    add_double(sum, (double)lower);
    add_double(sum, (double)(whole - lower));
}

static void add_decimal(Sum *sum, Decimal decimal) {
    Decimal total = sum->has_decimal ? decimal_add(decimal_part(sum), decimal) : decimal;
    sum->decimal[0] = total.w[0];
    sum->decimal[1] = total.w[1];
    sum->has_decimal = true;
}

bool sum_add(Sum *sum, Value value) {
    switch (value.type) {
    case BSON_TYPE_DECIMAL128:
        add_decimal(sum, decimal_read(value.data));
        return true;
    case BSON_TYPE_INT32:
        add_whole(sum, (int32_t)read_uint32(value.data));
        return true;
    case BSON_TYPE_INT64:
        add_whole(sum, (int64_t)read_uint64(value.data));
        sum->width = MAX(sum->width, SUM_LONG);
        return true;
    case BSON_TYPE_DOUBLE:
        add_double(sum, number_double(value));
        sum->width = SUM_DOUBLE;
        return true;
    default:
        return false;
    }
}

void sum_merge(Sum *sum, const Sum *other) {
    if (!binary_part_is_zero(other)) {
        add_double(sum, other->high);
        add_double(sum, other->low);
    }
    sum->width = MAX(sum->width, other->width);
    if (other->has_decimal) {
        add_decimal(sum, decimal_part(other));
    }
}

static Decimal decimal_total(const Sum *sum) {
    if (binary_part_is_zero(sum)) {
        return decimal_add(decimal_part(sum), bid128_from_int32(0));
    }
    _IDEC_flags flags = 0;
    Decimal high = binary64_to_bid128(sum->high, BID_ROUNDING_TO_NEAREST, &flags);
    Decimal low = binary64_to_bid128(sum->low, BID_ROUNDING_TO_NEAREST, &flags);
    return decimal_add(decimal_part(sum), decimal_add(high, low));
}

static bool total_as_long(const Sum *sum, int64_t *whole) {
    if (is_small_and_whole(sum)) {
        *whole = (int64_t)sum->high;
        return true;
    }
    if (sum->width == SUM_DOUBLE || !(fabs(sum->high) + fabs(sum->low) < 0x1p64)) {
        return false;
    }
    Wide total = (Wide)sum->high + (Wide)sum->low;
    *whole = (int64_t)total;
    return *whole == total;
}

Number sum_total(const Sum *sum) {
    if (sum->has_decimal) {
        return number_of_decimal(decimal_total(sum));
    }
    int64_t whole;
    if (!total_as_long(sum, &whole)) {
        return number_of_double(sum->high);
    }
    return sum->width == SUM_INT ? number_of_whole(whole) : number_of_long(whole);
}

Number sum_mean(const Sum *sum, int64_t count) {
    if (sum->has_decimal) {
        return number_of_decimal(bid128_div(decimal_total(sum), bid128_from_int64(count),
                                            BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){}));
    }
    Number total = sum_total(sum);
    return number_of_double(number_double(number_value(&total)) / (double)count);
}

static bool total_tells_all(const Sum *sum) {
    if (sum->width == SUM_DOUBLE) {
        return sum->low == 0;
    }
    return is_small_and_whole(sum) && (sum->width == SUM_LONG || fabs(sum->high) <= INT32_MAX);
}

size_t sum_to_terms(const Sum *sum, Number terms[static MAX_SUM_TERMS]) {
    if (sum->has_decimal ? binary_part_is_zero(sum) : total_tells_all(sum)) {
        terms[0] = sum->has_decimal ? number_of_decimal(decimal_part(sum)) : sum_total(sum);
        return 1;
    }
    terms[0] = number_of_whole(sum->width);
    terms[1] = number_of_double(sum->high);
    terms[2] = number_of_double(sum->low);
    terms[3] = number_of_decimal(decimal_part(sum));
    return sum->has_decimal ? 4 : 3;
}

bool sum_from_terms(Sum *sum, const Value *terms, size_t count) {
    *sum = (Sum){};
    if (count == 1) {
        return sum_add(sum, terms[0]);
    }
    if (count < 3 || count > MAX_SUM_TERMS || terms[0].type != BSON_TYPE_INT32 ||
        read_uint32(terms[0].data) > SUM_DOUBLE || terms[1].type != BSON_TYPE_DOUBLE ||
        terms[2].type != BSON_TYPE_DOUBLE) {
        return false;
    }
    sum->width = (SumWidth)read_uint32(terms[0].data);
    sum->high = number_double(terms[1]);
    sum->low = number_double(terms[2]);
    return count == 3 || (terms[3].type == BSON_TYPE_DECIMAL128 && sum_add(sum, terms[3]));
}
