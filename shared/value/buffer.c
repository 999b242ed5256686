#include "shared/value/buffer.h"

void buffer_grow(Buffer *buffer, size_t extra) {
    size_t needed = buffer->size + extra + 256;
    buffer->capacity = MAX(needed, buffer->capacity * 2);
    buffer->data = g_realloc(buffer->data, buffer->capacity);
}

void buffer_release(Buffer *buffer) {
    g_free(buffer->data);
    *buffer = (Buffer){};
}

void buffer_append_name(Buffer *buffer, bson_type_t type, const char *name, size_t name_length) {
    uint8_t *bytes = buffer_extend(buffer, name_length + 2);
    bytes[0] = (uint8_t)type;
    memcpy(bytes + 1, name, name_length);
    bytes[name_length + 1] = 0;
}

void buffer_append_index(Buffer *buffer, bson_type_t type, uint32_t index) {
    // bson_uint32_to_string goes through snprintf from 1,000 on, which shows in a profile.
    char digits[10];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + (index % 10));
        index /= 10;
    } while (index > 0);
    buffer_append_name(buffer, type, digits + first, sizeof digits - first);
}

void buffer_append_field(Buffer *buffer, const char *name, size_t name_length, Value value) {
    if (!value_missing(value)) {
        buffer_append_name(buffer, value.type, name, name_length);
        buffer_append(buffer, value.data, value.size);
    }
}

size_t buffer_open_document(Buffer *buffer) {
    buffer_extend(buffer, 4);
    return buffer->size - 4;
}

Value buffer_close_document(Buffer *buffer, size_t start) {
    *buffer_extend(buffer, 1) = 0;
    uint32_t size = GUINT32_TO_LE((uint32_t)(buffer->size - start));
    memcpy(buffer->data + start, &size, sizeof size);
    return value_document(buffer->data + start);
}
