// Conversions to text, and from hexadecimal text.
#include "shared/pipeline/types/cast.h"
#include "shared/value/number_text.h"

// Each `x` is a hexadecimal digit.
static const char OBJECT_ID_SHAPE[] = "xxxxxxxxxxxxxxxxxxxxxxxx";
static const char UUID_SHAPE[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

// What precedes the bytes of binData: their count and the subtype.
static const uint8_t UUID_HEADER[] = {16, 0, 0, 0, BSON_SUBTYPE_UUID};
constexpr size_t HEADER_BYTES = sizeof UUID_HEADER;

static void append_hexadecimal(Buffer *output, const char *shape, const uint8_t *bytes) {
    static const char DIGITS[] = "0123456789abcdef";
    for (; *shape; shape += 2, bytes++) {
        if (*shape == '-') {
            buffer_append(output, shape++, 1);
        }
        buffer_append(output, (char[]){DIGITS[*bytes / 16], DIGITS[*bytes % 16]}, 2);
    }
}

static Verdict read_hexadecimal(Value input, const char *shape, Buffer *output) {
    const char *text = value_text(input);
    if (!text || input.size - 5 != strlen(shape)) {
        return VERDICT_REFUSED;
    }
    for (size_t index = 0; shape[index]; index += 2) {
        if (shape[index] == '-' && text[index] != '-') {
            return VERDICT_REFUSED;
        }
        index += shape[index] == '-';
        int high = g_ascii_xdigit_value(text[index]);
        int low = g_ascii_xdigit_value(text[index + 1]);
        if (high < 0 || low < 0) {
            return VERDICT_REFUSED;
        }
        *buffer_extend(output, 1) = (uint8_t)((high * 16) + low);
    }
    return VERDICT_TAKEN;
}

Verdict cast_to_object_id(Value input, Buffer *output) {
    return read_hexadecimal(input, OBJECT_ID_SHAPE, output);
}

Verdict cast_to_uuid(Value input, Buffer *output) {
    if (input.type == BSON_TYPE_BINARY) {
        buffer_append(output, input.data, input.size);
        return taken_if(input.data[HEADER_BYTES - 1] == BSON_SUBTYPE_UUID);
    }
    buffer_append(output, UUID_HEADER, HEADER_BYTES);
    return input.type == BSON_TYPE_UTF8 ? read_hexadecimal(input, UUID_SHAPE, output) : VERDICT_UNKNOWN;
}

static void append_binary(Buffer *output, Value input) {
    if (memcmp(input.data, UUID_HEADER, HEADER_BYTES) == 0) {
        append_hexadecimal(output, UUID_SHAPE, input.data + HEADER_BYTES);
        return;
    }
    size_t count = input.size - HEADER_BYTES;
    size_t start = output->size;
    char *text = (char *)buffer_extend(output, (((count / 3) + 1) * 4) + 8);
    int state = 0;
    int saved = 0;
    size_t length = g_base64_encode_step(input.data + HEADER_BYTES, count, false, text, &state, &saved);
    output->size = start + length + g_base64_encode_close(false, text + length, &state, &saved);
}

Verdict cast_to_text(Value input, Buffer *output) {
    if (value_is_number(input)) {
        char text[NUMBER_TEXT_BYTES];
        buffer_append(output, text, number_spell(input, text));
    } else if (input.type == BSON_TYPE_BOOL) {
        const char *word = value_integer(input) ? "true" : "false";
        buffer_append(output, word, strlen(word));
    } else if (input.type == BSON_TYPE_OID) {
        append_hexadecimal(output, OBJECT_ID_SHAPE, input.data);
    } else if (input.type == BSON_TYPE_BINARY) {
        append_binary(output, input);
    } else {
        return VERDICT_UNKNOWN;
    }
    return VERDICT_TAKEN;
}
