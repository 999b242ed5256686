// Conversions to numbers, and to the bools and dates that numbers stand for.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/types/cast.h"
#include "shared/value/date_text.h"
#include "shared/value/number_text.h"

static void append_word(Buffer *output, uint64_t word) {
    buffer_append(output, &(uint64_t){GUINT64_TO_LE(word)}, sizeof word);
}

Verdict cast_to_bool(Value input, Buffer *output) {
    *buffer_extend(output, 1) = !value_is_number(input) || !number_is_zero(input);
    return VERDICT_TAKEN;
}

// Cuts toward zero.
static Verdict read_whole(Value input, int64_t *whole) {
    _IDEC_flags flags = 0;
    switch (input.type) {
    case BSON_TYPE_DOUBLE:
        *whole = value_integer(input);
        return taken_if(number_double(input) >= -0x1p63 && number_double(input) < 0x1p63);
    case BSON_TYPE_DECIMAL128:
        *whole = bid128_to_int64_int(decimal_read(input.data), &flags);
        return taken_if(!(flags & BID_INVALID_EXCEPTION));
    case BSON_TYPE_UTF8:
        return whole_from_text(input, whole);
    case BSON_TYPE_BINARY:
        return VERDICT_UNKNOWN;
    default:
        *whole = value_integer(input);
        return taken_if(value_is_number(input) || input.type == BSON_TYPE_BOOL ||
                        input.type == BSON_TYPE_DATE_TIME);
    }
}

Verdict cast_to_long(Value input, Buffer *output) {
    int64_t whole = 0;
    Verdict verdict = read_whole(input, &whole);
    append_word(output, (uint64_t)whole);
    return verdict;
}

Verdict cast_to_int(Value input, Buffer *output) {
    int64_t whole = 0;
    Verdict verdict = input.type == BSON_TYPE_DATE_TIME ? VERDICT_REFUSED : read_whole(input, &whole);
    if (verdict != VERDICT_TAKEN) {
        return verdict;
    }
    buffer_append(output, &(uint32_t){GUINT32_TO_LE((uint32_t)whole)}, 4);
    // A double must fit before it is cut.
    double size = input.type == BSON_TYPE_DOUBLE ? number_double(input) : (double)whole;
    return taken_if(size >= INT32_MIN && size <= INT32_MAX);
}

static Verdict read_real(Value input, double *real) {
    if (input.type == BSON_TYPE_UTF8) {
        return double_from_text(input, real);
    }
    if (input.type == BSON_TYPE_DECIMAL128) {
        _IDEC_flags flags = 0;
        *real = bid128_to_binary64(decimal_read(input.data), BID_ROUNDING_TO_NEAREST, &flags);
        return taken_if((flags | BID_INEXACT_EXCEPTION) == BID_INEXACT_EXCEPTION);
    }
    int64_t whole = 0;
    Verdict verdict = read_whole(input, &whole);
    *real = (double)whole;
    return verdict;
}

Verdict cast_to_double(Value input, Buffer *output) {
    double real = 0;
    Verdict verdict = read_real(input, &real);
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    append_word(output, bits);
    return verdict;
}

Verdict cast_to_decimal(Value input, Buffer *output) {
    Decimal decimal = {};
    Verdict verdict = VERDICT_TAKEN;
    if (input.type == BSON_TYPE_UTF8) {
        verdict = decimal_from_text(input, &decimal);
    } else if (input.type == BSON_TYPE_DOUBLE) {
        decimal = decimal_of_double(number_double(input));
    } else {
        int64_t whole = 0;
        verdict = taken_if(read_whole(input, &whole) == VERDICT_TAKEN);
        decimal = bid128_from_int64(whole);
    }
    append_word(output, decimal.w[0]);
    append_word(output, decimal.w[1]);
    return verdict;
}

Verdict cast_to_date(Value input, Buffer *output) {
    int64_t instant = 0;
    Verdict verdict = VERDICT_REFUSED;
    if (input.type == BSON_TYPE_UTF8) {
        verdict = date_from_iso(value_text(input), input.size - 5, &(Zone){}, &instant);
    } else if (value_is_number(input) && input.type != BSON_TYPE_INT32) {
        verdict = read_whole(input, &instant);
    } else {
        verdict = taken_if(date_instant(input, &instant));
    }
    append_word(output, (uint64_t)instant);
    return verdict;
}
