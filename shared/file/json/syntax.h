// What reading and writing JSON agree on.
#pragma once

#include "shared/value/value.h"

// The most that a server stores. As there, an empty document or array adds no level.
constexpr int MAX_JSON_LEVELS = 180;

// For looking at eight bytes at a time.
constexpr uint64_t EACH_BYTE = 0x0101010101010101;
constexpr uint64_t TOP_BITS = EACH_BYTE * 0x80;

typedef enum {
    WRAPPER_NONE,
    WRAPPER_OID,
    WRAPPER_DATE,
    WRAPPER_LONG,
    WRAPPER_DECIMAL,
    WRAPPER_INT,
    WRAPPER_DOUBLE,
    WRAPPER_BINARY,
    WRAPPER_UUID,
    WRAPPER_TIMESTAMP,
    WRAPPER_REGEX,
    WRAPPER_CODE,
    WRAPPER_SYMBOL,
    WRAPPER_POINTER,
    WRAPPER_MIN_KEY,
    WRAPPER_MAX_KEY,
    WRAPPER_UNDEFINED,
} Wrapper;

// Which type of Extended JSON a document with these fields stands for. As in mongoimport, the first name
// decides. The fields need not be right for that type.
Wrapper json_wrapper_of(Value document);

static inline bool json_may_be_wrapper(Value document) {
    return !value_empty(document) && document.data[5] == '$';
}

// The first quote, backslash, control character or byte past ASCII; else `end`.
static inline const char *json_skip_plain(const char *text, const char *end) {
    for (; end - text >= 8; text += 8) {
        uint64_t word = read_uint64((const uint8_t *)text);
        uint64_t quotes = (word ^ (EACH_BYTE * '"')) - EACH_BYTE;
        uint64_t backslashes = (word ^ (EACH_BYTE * '\\')) - EACH_BYTE;
        uint64_t found = (quotes | backslashes | (word - (EACH_BYTE * ' ')) | word) & TOP_BITS;
        if (found) {
            return text + (__builtin_ctzll(found) / 8);
        }
    }
    while (text < end && *text != '"' && *text != '\\' && (signed char)*text >= ' ') {
        text++;
    }
    return text;
}

// Past the valid characters beyond ASCII that start at `text`.
const char *json_skip_wide(const char *text, const char *end);

static inline bool json_is_space(char byte) {
    return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r');
}

static inline const char *json_skip_space(const char *text, const char *end) {
    while (text < end && json_is_space(*text)) {
        text++;
    }
    return text;
}
