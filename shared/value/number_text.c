#include "shared/value/number_text.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

static const char DIGITS[] = "0123456789";
constexpr size_t MAX_EXPONENT_DIGITS = 6;

// `digits` times ten to the `exponent`.
typedef struct {
    uint64_t digits;
    int exponent;
} Scaled;

static double scaled_double(Scaled scaled) {
    char text[NUMBER_TEXT_BYTES];
    g_snprintf(text, sizeof text, "%" PRIu64 "e%d", scaled.digits, scaled.exponent);
    return g_ascii_strtod(text, nullptr);
}

static Scaled rounded(double real, int precision) {
    char text[NUMBER_TEXT_BYTES];
    g_snprintf(text, sizeof text, "%.*e", precision - 1, real);
    Scaled scaled = {};
    const char *rest = text;
    for (; *rest != 'e'; rest++) {
        scaled.digits =
            g_ascii_isdigit(*rest) ? (scaled.digits * 10) + (uint64_t)(*rest - '0') : scaled.digits;
    }
    scaled.exponent = (int)g_ascii_strtoll(rest + 1, nullptr, 10) - precision + 1;
    return scaled;
}

// `real` is positive. No two numbers of up to DBL_DIG digits are the same normal double, so the search
// starts there, and the result may end in zeros.
static Scaled shortest(double real) {
    double hundredths = rint(real * 100);
    if (hundredths < 1e15 && hundredths / 100 == real) {
        return (Scaled){(uint64_t)hundredths, -2};
    }
    for (int precision = real < DBL_MIN ? 1 : DBL_DIG; precision < DBL_DECIMAL_DIG; precision++) {
        Scaled scaled = rounded(real, precision);
        double nearest = scaled_double(scaled);
        if (nearest == real) {
            return scaled;
        }
        // Above a power of two, doubles lie twice as far apart as below it.
        scaled.digits++;
        if (nearest < real && scaled_double(scaled) == real) {
            return scaled;
        }
    }
    return rounded(real, DBL_DECIMAL_DIG);
}

static int spell_scaled(Scaled scaled, const char *sign, char *text) {
    static const char ZEROS[] = "000000000000000";
    for (; scaled.digits % 10 == 0; scaled.digits /= 10) {
        scaled.exponent++;
    }
    char digits[NUMBER_TEXT_BYTES];
    int count = g_snprintf(digits, sizeof digits, "%" PRIu64, scaled.digits);
    int before_point = count + scaled.exponent;
    if (before_point < -3 || before_point > 16) {
        return g_snprintf(text, NUMBER_TEXT_BYTES, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "",
                          digits + 1, before_point - 1);
    }
    if (scaled.exponent >= 0) {
        return g_snprintf(text, NUMBER_TEXT_BYTES, "%s%s%.*s", sign, digits, scaled.exponent, ZEROS);
    }
    if (before_point <= 0) {
        return g_snprintf(text, NUMBER_TEXT_BYTES, "%s0.%.*s%s", sign, -before_point, ZEROS, digits);
    }
    return g_snprintf(text, NUMBER_TEXT_BYTES, "%s%.*s.%s", sign, before_point, digits,
                      digits + before_point);
}

static int spell_double(double real, char *text) {
    if (isnan(real)) {
        return g_snprintf(text, NUMBER_TEXT_BYTES, "NaN");
    }
    const char *sign = signbit(real) ? "-" : "";
    if (isinf(real) || real == 0) {
        return g_snprintf(text, NUMBER_TEXT_BYTES, "%s%s", sign, real == 0 ? "0" : "Infinity");
    }
    return spell_scaled(shortest(fabs(real)), sign, text);
}

size_t number_spell(Value number, char text[static NUMBER_TEXT_BYTES]) {
    if (number.type == BSON_TYPE_DECIMAL128) {
        Decimal decimal = decimal_read(number.data);
        // A coefficient of 35 digits stands for zero, but libbson would print it.
        decimal = bid128_isZero(decimal)
                      ? bid128_add(decimal, decimal, BID_ROUNDING_TO_NEAREST, &(_IDEC_flags){})
                      : decimal;
        bson_decimal128_to_string(&(bson_decimal128_t){.low = decimal.w[0], .high = decimal.w[1]}, text);
        return strlen(text);
    }
    return (size_t)(number.type == BSON_TYPE_DOUBLE
                        ? spell_double(number_double(number), text)
                        : g_snprintf(text, NUMBER_TEXT_BYTES, "%" PRId64, value_integer(number)));
}

static const char *text_end(Value text) {
    return (const char *)text.data + text.size - 1;
}

static const char *past_sign(const char *text) {
    return text + (*text == '+' || *text == '-');
}

Verdict whole_from_text(Value text, int64_t *whole) {
    char *end = nullptr;
    errno = 0;
    *whole = g_ascii_strtoll(value_text(text), &end, 10);
    return taken_if(g_ascii_isdigit(*past_sign(value_text(text))) && end == text_end(text) && errno == 0);
}

Verdict double_from_text(Value text, double *real) {
    const char *start = value_text(text);
    // With a sign before it, the server does take a hexadecimal number.
    if (!*start || g_ascii_isspace(*start) || g_ascii_strncasecmp(start, "0x", 2) == 0) {
        return VERDICT_REFUSED;
    }
    char *end = nullptr;
    // It also takes a plus before a minus.
    *real = g_ascii_strtod(start + g_str_has_prefix(start, "+-"), &end);
    return taken_if(end == text_end(text) && (errno != ERANGE || (isfinite(*real) && *real != 0)));
}

// Intel's reader takes more than the server lets through to it.
static Verdict check_decimal_syntax(Value text) {
    const char *rest = past_sign(value_text(text));
    if (g_ascii_strcasecmp(rest, "inf") == 0 || g_ascii_strcasecmp(rest, "infinity") == 0 ||
        g_ascii_strcasecmp(rest, "nan") == 0) {
        return taken_if(rest + strlen(rest) == text_end(text));
    }
    size_t digits = strspn(rest, DIGITS);
    rest += digits;
    if (*rest == '.') {
        size_t decimals = strspn(++rest, DIGITS);
        digits += decimals;
        rest += decimals;
    }
    size_t exponent_digits = 1;
    if (g_ascii_tolower(*rest) == 'e') {
        rest = past_sign(rest + 1);
        exponent_digits = strspn(rest, DIGITS);
        rest += exponent_digits;
    }
    if (digits == 0 || exponent_digits == 0 || rest != text_end(text)) {
        return VERDICT_REFUSED;
    }
    return exponent_digits > MAX_EXPONENT_DIGITS ? VERDICT_UNKNOWN : VERDICT_TAKEN;
}

Verdict decimal_from_text(Value text, Decimal *decimal) {
    Verdict syntax = check_decimal_syntax(text);
    if (syntax != VERDICT_TAKEN) {
        return syntax;
    }
    _IDEC_flags flags = 0;
    *decimal = bid128_from_string((char *)value_text(text), BID_ROUNDING_TO_ZERO, &flags);
    return taken_if(!(flags & (BID_OVERFLOW_EXCEPTION | BID_UNDERFLOW_EXCEPTION)));
}
