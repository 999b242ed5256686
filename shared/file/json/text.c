// libbson's writer is many times slower, and its relaxed form turns a small long into an int.
#include "shared/file/json/scalars.h"
#include "shared/file/json/syntax.h"
#include "shared/file/json_text.h"

#include <math.h>

constexpr int64_t YEAR_10000 = 253'402'300'800'000;

#define PUT(text, literal) buffer_append(text, "" literal, sizeof(literal) - 1)

static bool put_value(Buffer *text, Value value, int levels, Error *error);

// Room for a scalar's text, of which the caller adds what it uses to the size.
static char *room(Buffer *text) {
    uint8_t *start = buffer_extend(text, SCALAR_TEXT_BYTES);
    text->size -= SCALAR_TEXT_BYTES;
    return (char *)start;
}

static void put_whole(Buffer *text, int64_t whole) {
    char *start = room(text);
    text->size += scalar_spell_whole(whole, start);
}

static void put_hex(Buffer *text, const uint8_t *bytes, size_t size) {
    static const uint8_t DIGITS[] = "0123456789abcdef";
    uint8_t *digits = buffer_extend(text, 2 * size);
    for (size_t index = 0; index < size; index++) {
        digits[2 * index] = DIGITS[bytes[index] >> 4];
        digits[(2 * index) + 1] = DIGITS[bytes[index] & 15];
    }
}

static void put_escape(Buffer *text, uint8_t byte) {
    static const char LETTERS[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    if (LETTERS[byte]) {
        buffer_append(text, (char[]){'\\', LETTERS[byte]}, 2);
    } else {
        PUT(text, "\\u00");
        put_hex(text, &byte, 1);
    }
}

static bool put_string(Buffer *text, const char *rest, size_t length, Error *error) {
    const char *end = rest + length;
    PUT(text, "\"");
    while (rest < end) {
        const char *stop = (signed char)*rest < 0 ? json_skip_wide(rest, end) : json_skip_plain(rest, end);
        if (stop > rest) {
            buffer_append(text, rest, (size_t)(stop - rest));
            rest = stop;
        } else if ((signed char)*rest >= 0) {
            put_escape(text, (uint8_t)*rest++);
        } else {
            return FAIL(error, ERROR_ITEM, "text that is not UTF-8 cannot be written as JSON; write BSON");
        }
    }
    PUT(text, "\"");
    return true;
}

static bool put_counted(Buffer *text, const uint8_t *string, Error *error) {
    return put_string(text, (const char *)string + 4, read_uint32(string) - 1, error);
}

static void put_long(Buffer *text, int64_t whole) {
    PUT(text, "{\"$numberLong\":\"");
    put_whole(text, whole);
    PUT(text, "\"}");
}

static void put_double(Buffer *text, double real) {
    bool wrapped = !isfinite(real) || (real == 0 && signbit(real));
    if (wrapped) {
        PUT(text, "{\"$numberDouble\":\"");
    }
    char *start = room(text);
    text->size += scalar_spell_double(real, start);
    if (wrapped) {
        PUT(text, "\"}");
    }
}

static void put_decimal(Buffer *text, Value decimal) {
    PUT(text, "{\"$numberDecimal\":\"");
    char *start = room(text);
    text->size += scalar_spell_decimal(decimal, start);
    PUT(text, "\"}");
}

static void put_date(Buffer *text, int64_t milliseconds) {
    PUT(text, "{\"$date\":");
    if (milliseconds >= 0 && milliseconds < YEAR_10000) {
        PUT(text, "\"");
        char *start = room(text);
        text->size += scalar_spell_date(milliseconds, start);
        text->size -= milliseconds % 1000 ? strlen("Z") : strlen(".000Z");
        PUT(text, "Z\"");
    } else {
        put_long(text, milliseconds);
    }
    PUT(text, "}");
}

static void put_oid(Buffer *text, const uint8_t *bytes) {
    PUT(text, "{\"$oid\":\"");
    put_hex(text, bytes, sizeof(bson_oid_t));
    PUT(text, "\"}");
}

static void put_binary(Buffer *text, Value binary) {
    // The old subtype repeats the length before its bytes.
    size_t skipped = binary.data[4] == BSON_SUBTYPE_BINARY_DEPRECATED && binary.size >= 9 ? 9 : 5;
    g_autofree char *base64 = g_base64_encode(binary.data + skipped, binary.size - skipped);
    PUT(text, "{\"$binary\":{\"base64\":\"");
    buffer_append(text, base64, strlen(base64));
    PUT(text, "\",\"subType\":\"");
    put_hex(text, binary.data + 4, 1);
    PUT(text, "\"}}");
}

static bool put_fields(Buffer *text, Value container, int levels, Error *error) {
    bool named = container.type == BSON_TYPE_DOCUMENT;
    if (levels == MAX_JSON_LEVELS && !value_empty(container)) {
        return FAIL(error, ERROR_ITEM, "it is nested more than %d levels deep", MAX_JSON_LEVELS);
    }
    if (named && json_may_be_wrapper(container) && json_wrapper_of(container) != WRAPPER_NONE) {
        return FAIL(error, ERROR_ITEM,
                    "a document that starts with a field named `%s` would be read back from JSON as another "
                    "type; rename the field, or write BSON",
                    (const char *)container.data + 5);
    }
    *buffer_extend(text, 1) = named ? '{' : '[';
    size_t start = text->size;
    FOR_EACH_FIELD (field, container) {
        if (text->size > start) {
            PUT(text, ",");
        }
        if (named) {
            if (!put_string(text, field.name, field.name_length, error)) {
                return false;
            }
            PUT(text, ":");
        }
        if (!put_value(text, field.value, levels + 1, error)) {
            return false;
        }
    }
    *buffer_extend(text, 1) = named ? '}' : ']';
    return true;
}

static bool put_rare(Buffer *text, Value value, int levels, Error *error) {
    bool written = true;
    switch (value.type) {
    case BSON_TYPE_TIMESTAMP:
        PUT(text, "{\"$timestamp\":{\"t\":");
        put_whole(text, read_uint32(value.data + 4));
        PUT(text, ",\"i\":");
        put_whole(text, read_uint32(value.data));
        PUT(text, "}");
        break;
    case BSON_TYPE_REGEX: {
        const char *pattern = (const char *)value.data;
        const char *options = pattern + strlen(pattern) + 1;
        PUT(text, "{\"$regularExpression\":{\"pattern\":");
        written = put_string(text, pattern, strlen(pattern), error);
        PUT(text, ",\"options\":");
        written = written && put_string(text, options, strlen(options), error);
        PUT(text, "}");
        break;
    }
    case BSON_TYPE_DBPOINTER:
        PUT(text, "{\"$dbPointer\":{\"$ref\":");
        written = put_counted(text, value.data, error);
        PUT(text, ",\"$id\":");
        put_oid(text, value.data + value.size - sizeof(bson_oid_t));
        PUT(text, "}");
        break;
    case BSON_TYPE_CODE:
        PUT(text, "{\"$code\":");
        written = put_counted(text, value.data, error);
        break;
    case BSON_TYPE_CODEWSCOPE:
        PUT(text, "{\"$code\":");
        written = put_counted(text, value.data + 4, error);
        PUT(text, ",\"$scope\":");
        written = written && put_fields(text, value_document(value.data + 8 + read_uint32(value.data + 4)),
                                        levels, error);
        break;
    case BSON_TYPE_SYMBOL:
        PUT(text, "{\"$symbol\":");
        written = put_counted(text, value.data, error);
        break;
    case BSON_TYPE_MINKEY:
        PUT(text, "{\"$minKey\":1");
        break;
    case BSON_TYPE_MAXKEY:
        PUT(text, "{\"$maxKey\":1");
        break;
    default:
        PUT(text, "{\"$undefined\":true");
    }
    PUT(text, "}");
    return written;
}

static bool put_value(Buffer *text, Value value, int levels, Error *error) {
    switch (value.type) {
    case BSON_TYPE_UTF8:
        return put_counted(text, value.data, error);
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        return put_fields(text, value, levels, error);
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64: {
        int64_t whole = value_integer(value);
        (value.type == BSON_TYPE_INT64 && whole == (int32_t)whole ? put_long : put_whole)(text, whole);
        return true;
    }
    case BSON_TYPE_DOUBLE:
        put_double(text, number_double(value));
        return true;
    case BSON_TYPE_DECIMAL128:
        put_decimal(text, value);
        return true;
    case BSON_TYPE_DATE_TIME:
        put_date(text, value_integer(value));
        return true;
    case BSON_TYPE_OID:
        put_oid(text, value.data);
        return true;
    case BSON_TYPE_BINARY:
        put_binary(text, value);
        return true;
    case BSON_TYPE_BOOL:
        value.data[0] ? PUT(text, "true") : PUT(text, "false");
        return true;
    case BSON_TYPE_NULL:
    case BSON_TYPE_EOD:
        PUT(text, "null");
        return true;
    default:
        return put_rare(text, value, levels, error);
    }
}

bool json_text_append(Buffer *text, Value value, Error *error) {
    return put_value(text, value, 0, error);
}
