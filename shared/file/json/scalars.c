// printf would take most of an export's time, so the common values go without it.
#include "shared/file/json/scalars.h"

#include "shared/value/civil.h"

#include <inttypes.h>
#include <math.h>

constexpr int DECIMAL_BIAS = 6176;
constexpr int MOST_PLAIN_DECIMALS = 6;

// `digits` times ten to the `exponent`, with no exponent in the text.
static size_t spell_plain(bool negative, uint64_t digits, int exponent, char *text) {
    char backwards[SCALAR_TEXT_BYTES];
    size_t count = 0;
    for (; exponent > 0; exponent--) {
        backwards[count++] = '0';
    }
    for (; exponent < 0; exponent++, digits /= 10) {
        backwards[count++] = (char)('0' + (digits % 10));
        if (exponent == -1) {
            backwards[count++] = '.';
        }
    }
    do {
        backwards[count++] = (char)('0' + (digits % 10));
        digits /= 10;
    } while (digits > 0);
    if (negative) {
        backwards[count++] = '-';
    }
    for (size_t index = 0; index < count; index++) {
        text[index] = backwards[count - 1 - index];
    }
    return count;
}

size_t scalar_spell_whole(int64_t whole, char text[static SCALAR_TEXT_BYTES]) {
    return spell_plain(whole < 0, whole < 0 ? -(uint64_t)whole : (uint64_t)whole, 0, text);
}

static size_t spell_plain_double(double real, uint64_t digits, int exponent, char *text) {
    size_t length = spell_plain(signbit(real), digits, exponent, text);
    if (exponent >= 0) {
        text[length++] = '.';
        text[length++] = '0';
    }
    return length;
}

// For sizes from 1e-7 to below 2^52, where 128 bits hold every step exactly. The numbers that round to `real`
// are scaled until about ten to a hundred integers lie among them. Then digits go for as long as one remains.
static size_t spell_middling(double real, char *text) {
    int binary_exponent = 0;
    uint64_t quarters = (uint64_t)(frexp(fabs(real), &binary_exponent) * 0x1p55);
    int decimals = ((53 - binary_exponent) * 30'103 / 100'000) + 2;
    int shift = 55 - binary_exponent - decimals;
    uint64_t fives = 1;
    for (int left = decimals; left > 0; left--) {
        fives *= 5;
    }
    __uint128_t exact = (__uint128_t)quarters * fives;
    // Below a power of two, doubles lie half as far apart.
    uint64_t below = (uint64_t)((exact - (quarters == UINT64_C(1) << 54 ? fives : 2 * fives)) >> shift);
    uint64_t greatest = (uint64_t)((exact + ((__uint128_t)2 * fives)) >> shift);
    __uint128_t unit = (__uint128_t)1 << shift;
    for (; greatest / 10 > below / 10; greatest /= 10, below /= 10, decimals--) {
        unit *= 10;
    }
    uint64_t nearest = greatest;
    if (greatest - below > 1) {
        nearest = (uint64_t)(exact / unit);
        nearest += (2 * (exact - (nearest * unit))) + (nearest % 2) > unit;
    }
    return spell_plain_double(real, CLAMP(nearest, below + 1, greatest), -decimals, text);
}

// Takes the digits of number_spell, which turns to an exponent sooner.
static size_t respell_double(double real, char *text) {
    uint64_t digits = 0;
    int exponent = 0;
    bool past_point = false;
    const char *rest = text;
    for (; *rest && *rest != 'e'; rest++) {
        past_point |= *rest == '.';
        if (g_ascii_isdigit(*rest)) {
            digits = (digits * 10) + (uint64_t)(*rest - '0');
            exponent -= past_point;
        }
    }
    exponent += *rest ? (int)g_ascii_strtoll(rest + 1, nullptr, 10) : 0;
    return spell_plain_double(real, digits, exponent, text);
}

size_t scalar_spell_double(double real, char text[static SCALAR_TEXT_BYTES]) {
    double size = fabs(real);
    if (size == 0) {
        return spell_plain_double(real, 0, 0, text);
    }
    if (size >= 1e-7 && size < 0x1p52) {
        return spell_middling(real, text);
    }
    Number number = number_of_double(real);
    size_t length = number_spell(number_value(&number), text);
    return size >= 1 && size < 1e21 ? respell_double(real, text) : length;
}

size_t scalar_spell_decimal(Value decimal, char text[static SCALAR_TEXT_BYTES]) {
    uint64_t upper = read_uint64(decimal.data + 8);
    int exponent = (int)((upper & ~DECIMAL_SIGN) >> 49) - DECIMAL_BIAS;
    if (upper << 15 == 0 && exponent <= 0 && exponent >= -MOST_PLAIN_DECIMALS) {
        return spell_plain(upper & DECIMAL_SIGN, read_uint64(decimal.data), exponent, text);
    }
    return number_spell(decimal, text);
}

static char *put_pair(char *text, int64_t number) {
    text[0] = (char)('0' + (number / 10));
    text[1] = (char)('0' + (number % 10));
    return text + 2;
}

static char *put_part(char *text, char separator, int64_t number) {
    *text = separator;
    return put_pair(text + 1, number);
}

size_t scalar_spell_date(int64_t milliseconds, char text[static SCALAR_TEXT_BYTES]) {
    CivilDate date = civil_date(floor_divide(milliseconds, SECONDS_PER_DAY * 1000));
    int64_t time = floor_remainder(milliseconds, SECONDS_PER_DAY * 1000);
    char *end = date.year >= 0 && date.year <= 9999
                    ? put_pair(put_pair(text, date.year / 100), date.year % 100)
                    : text + g_snprintf(text, SCALAR_TEXT_BYTES, "%+07" PRId64, date.year);
    end = put_part(end, '-', date.month);
    end = put_part(end, '-', date.day);
    end = put_part(end, 'T', time / 3'600'000);
    end = put_part(end, ':', time / 60'000 % 60);
    end = put_part(end, ':', time / 1000 % 60);
    end = put_part(end, '.', time % 1000 / 10);
    *end++ = (char)('0' + (time % 10));
    *end++ = 'Z';
    return (size_t)(end - text);
}
