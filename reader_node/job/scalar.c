#include "reader_node/job/scalar.h"

#include "shared/value/calendar.h"

#include <math.h>

static const char DIGITS[] = "0123456789";

static const char *skip_sign(const char *text) {
    return text + (*text == '-' || *text == '+');
}

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

// Digits with an optional sign, point and exponent.
static bool is_numeral(const char *text) {
    text = skip_sign(text);
    size_t whole = strspn(text, DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    const char *exponent = fraction + strspn(fraction, DIGITS);
    return (whole > 0 || exponent > fraction) &&
           (!*exponent ||
            (g_ascii_tolower(*exponent) == 'e' && consists_of(skip_sign(exponent + 1), DIGITS)));
}

static bool hold_integer(const char *text, const char *digits, unsigned base, bson_t *holder, Error *error) {
    int64_t number = 0;
    if (!g_ascii_string_to_signed(digits, base, INT64_MIN, INT64_MAX, &number, nullptr)) {
        return FAIL(error, ERROR_USAGE, "%.80s does not fit in 64 bits; make it a decimal, or text", text);
    }
    return number == (int32_t)number ? BSON_APPEND_INT32(holder, HELD, (int32_t)number)
                                     : BSON_APPEND_INT64(holder, HELD, number);
}

bool scalar_parse_integer(const char *text, bson_t *holder, Error *error) {
    if (!consists_of(skip_sign(text), DIGITS)) {
        return FAIL(error, ERROR_USAGE, "`%.80s` is not a whole number; write digits alone, as in 1500",
                    text);
    }
    return hold_integer(text, text, 10, holder, error);
}

// Extended JSON's names for what has no digits.
static bool is_special(const char *text) {
    return g_strv_contains(WORD_LIST("Infinity", "-Infinity", "NaN"), text);
}

static bool check_number(const char *text, Error *error) {
    return is_numeral(text) || is_special(text) ||
           FAIL(error, ERROR_USAGE,
                "`%.80s` is not a number; write it with a point and no separators, as in 1500.25", text);
}

bool scalar_parse_double(const char *text, bson_t *holder, Error *error) {
    if (!check_number(text, error)) {
        return false;
    }
    double number = g_ascii_strtod(text, nullptr);
    if (isinf(number) && !is_special(text)) {
        return FAIL(error, ERROR_USAGE, "%.80s is too large for a double; make it a decimal, or text", text);
    }
    return BSON_APPEND_DOUBLE(holder, HELD, number);
}

bool scalar_parse_decimal(const char *text, bson_t *holder, Error *error) {
    bson_decimal128_t number;
    if (!check_number(text, error)) {
        return false;
    }
    // libbson lets an exponent wrap around at 32 bits.
    if (g_regex_match_simple("[eE][-+]?0*[1-9][0-9]{5}", text, 0, 0) ||
        !bson_decimal128_from_string(text, &number)) {
        return FAIL(error, ERROR_USAGE,
                    "%.80s does not fit in a decimal; it holds 34 digits, with exponents to 6144", text);
    }
    return BSON_APPEND_DECIMAL128(holder, HELD, &number);
}

static bool hold_text(const YamlNode *scalar, bson_t *holder) {
    return bson_append_utf8(holder, HELD, -1, scalar->text->str, (int)scalar->text->len);
}

bool scalar_resolve(const YamlNode *scalar, bson_t *holder, Error *error) {
    const char *text = scalar->text->str;
    if (!scalar->plain) {
        return hold_text(scalar, holder);
    }
    if (node_is_null(scalar)) {
        return BSON_APPEND_NULL(holder, HELD);
    }
    if (g_strv_contains(WORD_LIST("true", "True", "TRUE", "false", "False", "FALSE"), text)) {
        return BSON_APPEND_BOOL(holder, HELD, g_ascii_tolower(*text) == 't');
    }
    if (consists_of(skip_sign(text), DIGITS)) {
        return hold_integer(text, text, 10, holder, error);
    }
    if (g_str_has_prefix(text, "0o") && consists_of(text + 2, "01234567")) {
        return hold_integer(text, text + 2, 8, holder, error);
    }
    if (g_str_has_prefix(text, "0x") && consists_of(text + 2, "0123456789abcdefABCDEF")) {
        return hold_integer(text, text + 2, 16, holder, error);
    }
    if (g_strv_contains(WORD_LIST(".inf", ".Inf", ".INF"), skip_sign(text))) {
        return scalar_parse_double(*text == '-' ? "-Infinity" : "Infinity", holder, error);
    }
    if (g_strv_contains(WORD_LIST(".nan", ".NaN", ".NAN"), text)) {
        return scalar_parse_double("NaN", holder, error);
    }
    return is_numeral(text) ? scalar_parse_double(text, holder, error) : hold_text(scalar, holder);
}

char *scalar_spell(Value value, GTimeZone *zone) {
    switch (value.type) {
    case BSON_TYPE_UTF8:
        return g_strdup(value_text(value));
    case BSON_TYPE_DATE_TIME:
        return instant_spell(value_integer(value), zone);
    case BSON_TYPE_DECIMAL128: {
        char text[BSON_DECIMAL128_STRING];
        bson_decimal128_to_string(
            &(bson_decimal128_t){.low = read_uint64(value.data), .high = read_uint64(value.data + 8)}, text);
        return g_strdup(text);
    }
    case BSON_TYPE_OID: {
        char text[25];
        bson_oid_to_string((const bson_oid_t *)value.data, text);
        return g_strdup(text);
    }
    default:
        return value_json(value);
    }
}
