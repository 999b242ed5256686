#include "shared/value/number.h"

#include <math.h>

#include "shared/value/decimal.h"

static Number number_of_words(bson_type_t type, uint32_t size, uint64_t low, uint64_t high) {
    Number number = {.size = size, .type = type};
    memcpy(number.bytes, (uint64_t[]){GUINT64_TO_LE(low), GUINT64_TO_LE(high)}, sizeof number.bytes);
    return number;
}

Number number_of_whole(int64_t whole) {
    return whole == (int32_t)whole ? number_of_words(BSON_TYPE_INT32, 4, (uint64_t)whole, 0)
                                   : number_of_long(whole);
}

Number number_of_long(int64_t whole) {
    return number_of_words(BSON_TYPE_INT64, 8, (uint64_t)whole, 0);
}

Number number_of_double(double real) {
    uint64_t bits;
    memcpy(&bits, &(double){isnan(real) ? NAN : real}, sizeof bits);
    return number_of_words(BSON_TYPE_DOUBLE, 8, bits, 0);
}

Number number_of_decimal(Decimal decimal) {
    constexpr uint64_t QUIET_NAN = UINT64_C(0x7C) << 56;
    return (decimal.w[1] & QUIET_NAN) == QUIET_NAN
               ? number_of_words(BSON_TYPE_DECIMAL128, 16, 0, QUIET_NAN)
               : number_of_words(BSON_TYPE_DECIMAL128, 16, decimal.w[0], decimal.w[1]);
}

static double read_double(Value number) {
    uint64_t bits = read_uint64(number.data);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

double number_double(Value number) {
    switch (number.type) {
    case BSON_TYPE_DOUBLE:
        return read_double(number);
    case BSON_TYPE_DECIMAL128:
        return bid128_to_binary64(decimal_read(number.data), BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
    default:
        return (double)value_integer(number);
    }
}

Decimal number_decimal(Value number) {
    switch (number.type) {
    case BSON_TYPE_DECIMAL128:
        return decimal_read(number.data);
    case BSON_TYPE_DOUBLE:
        return binary64_to_bid128(read_double(number), BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){});
    default:
        return bid128_from_int64(value_integer(number));
    }
}

// Finds the greatest double that is not above `decimal`, and returns whether the two are equal.
static bool floor_to_double(Decimal decimal, double *floor) {
    _IDEC_flags flags = 0;
    *floor = bid128_to_binary64(decimal, BID_ROUNDING_DOWN, &flags);
    return !(flags & BID_INEXACT_EXCEPTION);
}

bool number_floor(Value number, double *floor) {
    if (number.type != BSON_TYPE_DECIMAL128) {
        *floor = number_double(number);
        if (number.type != BSON_TYPE_INT64 || fabs(*floor) < 0x1p53) {
            return true;
        }
    }
    return floor_to_double(number_decimal(number), floor);
}

static int compare_decimals(Decimal left, Decimal right) {
    if (bid128_isNaN(left) || bid128_isNaN(right)) {
        return bid128_isNaN(right) - bid128_isNaN(left);
    }
    _IDEC_flags flags = 0;
    return bid128_quiet_less(left, right, &flags) ? -1 : bid128_quiet_greater(left, right, &flags);
}

static int compare_doubles(double left, double right) {
    return isunordered(left, right) ? !isnan(left) - !isnan(right) : THREE_WAY(left, right);
}

static bool within_long(double real) {
    return real >= -0x1p63 && real < 0x1p63;
}

// Converting the long would lose its bits past the 53rd.
static int compare_long_with_double(int64_t whole, double real) {
    if (!within_long(real)) {
        return real > 0 ? -1 : 1;
    }
    int64_t cut = (int64_t)real;
    return whole != cut ? THREE_WAY(whole, cut) : compare_doubles((double)cut, real);
}

static int compare_with_double(Value number, double real) {
    if (number.type == BSON_TYPE_DOUBLE) {
        return compare_doubles(read_double(number), real);
    }
    if (number.type != BSON_TYPE_DECIMAL128) {
        return compare_long_with_double(value_integer(number), real);
    }
    double floor;
    bool exact = floor_to_double(number_decimal(number), &floor);
    int order = compare_doubles(floor, real);
    return order ? order : !exact;
}

int number_compare(Value left, Value right) {
    if (right.type == BSON_TYPE_DOUBLE) {
        return compare_with_double(left, read_double(right));
    }
    if (left.type == BSON_TYPE_DOUBLE) {
        return -compare_with_double(right, read_double(left));
    }
    if (left.type == BSON_TYPE_DECIMAL128 || right.type == BSON_TYPE_DECIMAL128) {
        return compare_decimals(number_decimal(left), number_decimal(right));
    }
    int64_t whole = value_integer(left);
    int64_t other = value_integer(right);
    return THREE_WAY(whole, other);
}

bool number_is_zero(Value number) {
    static const uint8_t ZERO[4] = {};
    return number_compare(number, (Value){ZERO, sizeof ZERO, BSON_TYPE_INT32}) == 0;
}

// A key is the number in the first of long, double and decimal that holds it.
static size_t word_key(bson_type_t type, uint64_t word, uint8_t *key) {
    uint64_t stored = GUINT64_TO_LE(word);
    key[0] = (uint8_t)type;
    memcpy(key + 1, &stored, sizeof stored);
    return 1 + sizeof stored;
}

static size_t double_key(double real, uint8_t *key) {
    if (within_long(real) && (double)(int64_t)real == real) {
        return word_key(BSON_TYPE_INT64, (uint64_t)(int64_t)real, key);
    }
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return word_key(BSON_TYPE_DOUBLE, isnan(real) ? UINT64_MAX : bits, key);
}

static size_t decimal_key(Decimal decimal, uint8_t *key) {
    _IDEC_flags flags = 0;
    int64_t whole = bid128_to_int64_xint(decimal, &flags);
    if (flags == BID_EXACT_STATUS) {
        return word_key(BSON_TYPE_INT64, (uint64_t)whole, key);
    }
    double real;
    if (floor_to_double(decimal, &real)) {
        return double_key(real, key);
    }
    Decimal padded = decimal_padded(decimal);
    uint64_t high = GUINT64_TO_LE(padded.w[1]);
    memcpy(key + word_key(BSON_TYPE_DECIMAL128, padded.w[0], key), &high, sizeof high);
    return NUMBER_KEY_BYTES;
}

size_t number_key(Value number, uint8_t key[static NUMBER_KEY_BYTES]) {
    switch (number.type) {
    case BSON_TYPE_DECIMAL128:
        return decimal_key(number_decimal(number), key);
    case BSON_TYPE_DOUBLE:
        return double_key(read_double(number), key);
    default:
        return word_key(BSON_TYPE_INT64, (uint64_t)value_integer(number), key);
    }
}
