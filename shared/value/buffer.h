// Growing bytes in which raw BSON is written. It starts as `(Buffer){}`. Appending may move the bytes, so
// what is appended must not lie in the same buffer.
#pragma once

#include "shared/value/value.h"

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);
void buffer_release(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_release)

// Adds `size` bytes for the caller to fill.
static inline uint8_t *buffer_extend(Buffer *buffer, size_t size) {
    if (!buffer->data || buffer->capacity - buffer->size < size) {
        buffer_grow(buffer, size);
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy(buffer_extend(buffer, size), bytes, size);
    }
}

// Makes the buffer hold a copy of the value and nothing else.
static inline Value buffer_hold(Buffer *buffer, Value value) {
    buffer->size = 0;
    buffer_extend(buffer, 0);
    buffer_append(buffer, value.data, value.size);
    return (Value){buffer->data, value.size, value.type};
}

// The type and the name of a field, whose value the caller appends next.
void buffer_append_name(Buffer *buffer, bson_type_t type, const char *name, size_t name_length);

// The same for an array's element.
void buffer_append_index(Buffer *buffer, bson_type_t type, uint32_t index);

// A missing value appends nothing.
void buffer_append_field(Buffer *buffer, const char *name, size_t name_length, Value value);

// Starts a document or an array, and returns what buffer_close_document needs to finish it.
size_t buffer_open_document(Buffer *buffer);

// The result is valid until the next append.
Value buffer_close_document(Buffer *buffer, size_t start);
