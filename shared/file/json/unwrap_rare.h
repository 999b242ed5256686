// The wrappers of the rarer types, and what all wrappers are read with.
#pragma once

#include "shared/value/buffer.h"

// `inner` is the value of the first of the fields.
typedef bson_type_t Unwrap(Value fields, Value inner, Buffer *bytes);

Unwrap unwrap_binary;
Unwrap unwrap_uuid;
Unwrap unwrap_timestamp;
Unwrap unwrap_regex;
Unwrap unwrap_code;
Unwrap unwrap_symbol;
Unwrap unwrap_pointer;
Unwrap unwrap_min_key;
Unwrap unwrap_max_key;
Unwrap unwrap_undefined;

static inline int count_fields(Value document) {
    int count = 0;
    FOR_EACH_FIELD (field, document) {
        count++;
    }
    return count;
}

// The text of a string with no NUL in it, else nullptr.
static inline const char *whole_text(Value value) {
    const char *text = value_text(value);
    return text && strlen(text) == value.size - 5 ? text : nullptr;
}

static inline bool is_whole(Value value) {
    return value.type == BSON_TYPE_INT32 || value.type == BSON_TYPE_INT64;
}

static inline void put_little_endian(Buffer *bytes, int64_t number, size_t size) {
    int64_t ordered = GINT64_TO_LE(number);
    buffer_append(bytes, &ordered, size);
}

static inline bool put_hex(Buffer *bytes, const char *digits, size_t size) {
    // One more than the digit's value.
    static const uint8_t VALUES[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
                                        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    uint8_t *target = buffer_extend(bytes, size);
    int all = 0;
    for (size_t index = 0; index < size; index++) {
        int upper = VALUES[(uint8_t)digits[2 * index]] - 1;
        int lower = VALUES[(uint8_t)digits[(2 * index) + 1]] - 1;
        all |= upper | lower;
        target[index] = (uint8_t)((upper * 16) + lower);
    }
    return all >= 0;
}
