#include "shared/file/json/tokens.h"

#include "shared/file/json/syntax.h"
#include "shared/file/json/unwrap.h"
#include "shared/value/number.h"

#include <math.h>
#include <stdckdint.h>

void json_expected(JsonParser *parser, const char *wanted) {
    const char *at = parser->rest;
    if (at == parser->end) {
        (void)JSON_FAIL(parser, at, "the record ends where %s should follow", wanted);
        return;
    }
    if (*at == '/' || *at == '#') {
        (void)JSON_FAIL(parser, at, "expected %s; JSON has no comments", wanted);
        return;
    }
    gunichar found = g_utf8_get_char_validated(at, parser->end - at);
    if (g_unichar_validate(found) && g_unichar_isgraph(found)) {
        (void)JSON_FAIL(parser, at, "expected %s, not `%.*s`", wanted, (int)(g_utf8_next_char(at) - at), at);
    } else {
        (void)JSON_FAIL(parser, at, "expected %s, not the byte 0x%02X", wanted, (uint8_t)*at);
    }
}

// The number in a `\uXXXX`, else -1.
static int read_code_unit(const char *text, const char *end) {
    if (end - text < 6 || text[0] != '\\' || text[1] != 'u') {
        return -1;
    }
    int unit = 0;
    for (int index = 2; index < 6; index++) {
        if (!g_ascii_isxdigit(text[index])) {
            return -1;
        }
        unit = (unit * 16) + g_ascii_xdigit_value(text[index]);
    }
    return unit;
}

static bool read_escape(JsonParser *parser, bool in_name) {
    static const uint8_t MEANINGS[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                          ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    const char *at = parser->rest;
    if (parser->end - at >= 2 && MEANINGS[(uint8_t)at[1]]) {
        *buffer_extend(&parser->bson, 1) = MEANINGS[(uint8_t)at[1]];
        parser->rest += 2;
        return true;
    }
    int code = read_code_unit(at, parser->end);
    if (code < 0) {
        return JSON_FAIL(parser, at, "this is no escape of JSON; a backslash itself is written `\\\\`");
    }
    if (code == 0 && in_name) {
        return JSON_FAIL(parser, at, "a field's name cannot hold a NUL character");
    }
    parser->rest += 6;
    if (code >= 0xD800 && code <= 0xDFFF) {
        int second = read_code_unit(parser->rest, parser->end);
        if (code >= 0xDC00 || second < 0xDC00 || second > 0xDFFF) {
            return JSON_FAIL(parser, at, "`%.6s` is half of a surrogate pair, which is no character", at);
        }
        code = 0x10000 + ((code - 0xD800) << 10) + (second - 0xDC00);
        parser->rest += 6;
    }
    char bytes[6];
    buffer_append(&parser->bson, bytes, (size_t)g_unichar_to_utf8((gunichar)code, bytes));
    return true;
}

static void copy_until(JsonParser *parser, const char *stop) {
    buffer_append(&parser->bson, parser->rest, (size_t)(stop - parser->rest));
    parser->rest = stop;
}

// What json_skip_plain stops at, other than the closing quote.
static bool read_special(JsonParser *parser, bool in_name) {
    const char *at = parser->rest;
    if (*at == '\\') {
        return read_escape(parser, in_name);
    }
    if ((signed char)*at >= 0) {
        return JSON_FAIL(parser, at, "a string holds a raw %s; close the quote, or write `\\u%04x`",
                         *at == '\n' || *at == '\r' ? "line break" : "control character", *at);
    }
    copy_until(parser, json_skip_wide(at, parser->end));
    return parser->rest > at ||
           JSON_FAIL(parser, at, "the byte 0x%02X is not UTF-8; name the file's `encoding`", (uint8_t)*at);
}

static inline bool read_text(JsonParser *parser, bool in_name) {
    const char *opening = parser->rest++;
    do {
        copy_until(parser, json_skip_plain(parser->rest, parser->end));
        if (parser->rest == parser->end) {
            return JSON_FAIL(parser, opening, "this quote is not closed");
        }
        if (*parser->rest == '"') {
            parser->rest++;
            *buffer_extend(&parser->bson, 1) = 0;
            return true;
        }
    } while (read_special(parser, in_name));
    return false;
}

bool json_read_name(JsonParser *parser) {
    return read_text(parser, true);
}

static bson_type_t read_string(JsonParser *parser) {
    size_t start = buffer_open_document(&parser->bson);
    if (!read_text(parser, false)) {
        return BSON_TYPE_EOD;
    }
    uint32_t size = GUINT32_TO_LE((uint32_t)(parser->bson.size - start - 4));
    memcpy(parser->bson.data + start, &size, sizeof size);
    return BSON_TYPE_UTF8;
}

static bson_type_t put_number(JsonParser *parser, Number number) {
    buffer_append(&parser->bson, number.bytes, number.size);
    return number.type;
}

// Continues `*number`, which stays at UINT64_MAX once it has outgrown that.
static bool read_digits(JsonParser *parser, uint64_t *number) {
    const char *start = parser->rest;
    for (char digit; (digit = json_peek(parser)) >= '0' && digit <= '9'; parser->rest++) {
        if (ckd_mul(number, *number, 10) || ckd_add(number, *number, digit - '0')) {
            *number = UINT64_MAX;
        }
    }
    if (parser->rest == start) {
        json_expected(parser, "a digit");
        return false;
    }
    return true;
}

// The number just read, as a BSON string.
static Value number_text(JsonParser *parser, const char *start) {
    parser->scratch.size = 0;
    buffer_open_document(&parser->scratch);
    buffer_append(&parser->scratch, start, (size_t)(parser->rest - start));
    Value text = buffer_close_document(&parser->scratch, 0);
    text.type = BSON_TYPE_UTF8;
    return text;
}

static bson_type_t put_whole(JsonParser *parser, const char *start, uint64_t digits) {
    bool negative = *start == '-';
    if (digits <= (uint64_t)INT64_MAX + negative) {
        return put_number(parser, number_of_whole((int64_t)(negative ? -digits : digits)));
    }
    if (json_exact_decimal(number_text(parser, start), &parser->bson)) {
        return BSON_TYPE_DECIMAL128;
    }
    (void)JSON_FAIL(parser, start,
                    "no type holds all digits of this number; put it in quotes to keep it as text");
    return BSON_TYPE_EOD;
}

static bson_type_t put_real(JsonParser *parser, const char *start, uint64_t digits, int64_t decimals) {
    static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    // Both operands are exact, so the division rounds only once.
    if (digits <= UINT64_C(1) << 53 && decimals >= 0 && decimals < (int64_t)G_N_ELEMENTS(POWERS)) {
        double size = (double)digits / POWERS[decimals];
        return put_number(parser, number_of_double(*start == '-' ? -size : size));
    }
    double real = g_ascii_strtod((const char *)number_text(parser, start).data + 4, nullptr);
    if (isinf(real)) {
        (void)JSON_FAIL(parser, start, "this number is too large for a double; write it as a $numberDecimal");
        return BSON_TYPE_EOD;
    }
    return put_number(parser, number_of_double(real));
}

static bson_type_t read_number(JsonParser *parser) {
    const char *start = parser->rest;
    parser->rest += *start == '-';
    const char *first = parser->rest;
    uint64_t digits = 0;
    if (!read_digits(parser, &digits)) {
        return BSON_TYPE_EOD;
    }
    if (*first == '0' && parser->rest - first > 1) {
        (void)JSON_FAIL(parser, first, "a number cannot start with 0; put it in quotes to keep it as text");
        return BSON_TYPE_EOD;
    }
    const char *point = parser->rest;
    if (json_skip_word(parser, ".") && !read_digits(parser, &digits)) {
        return BSON_TYPE_EOD;
    }
    if (json_skip_word(parser, "e") || json_skip_word(parser, "E")) {
        parser->rest += json_peek(parser) == '+' || json_peek(parser) == '-';
        return read_digits(parser, &digits) ? put_real(parser, start, UINT64_MAX, 0) : BSON_TYPE_EOD;
    }
    return parser->rest == point ? put_whole(parser, start, digits)
                                 : put_real(parser, start, digits, parser->rest - point - 1);
}

bson_type_t json_read_scalar(JsonParser *parser) {
    char first = json_peek(parser);
    if (first == '"') {
        return read_string(parser);
    }
    // Python's `json` writes NaN and the infinities as bare words.
    if (json_skip_word(parser, first == '-' ? "-Infinity" : "Infinity")) {
        return put_number(parser, number_of_double(first == '-' ? -INFINITY : INFINITY));
    }
    if (first == '-' || g_ascii_isdigit(first)) {
        return read_number(parser);
    }
    if (json_skip_word(parser, "true") || json_skip_word(parser, "false")) {
        *buffer_extend(&parser->bson, 1) = first == 't';
        return BSON_TYPE_BOOL;
    }
    if (json_skip_word(parser, "null")) {
        return BSON_TYPE_NULL;
    }
    if (json_skip_word(parser, "NaN")) {
        return put_number(parser, number_of_double(NAN));
    }
    json_expected(parser, g_ascii_isupper(first)
                              ? "a JSON value (mongosh's ObjectId(...) and the like are none)"
                              : "a value");
    return BSON_TYPE_EOD;
}
