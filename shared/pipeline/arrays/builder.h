// An array that an expression builds in scratch.
#pragma once

#include "shared/pipeline/scratch.h"

typedef struct {
    Buffer *output;
    Scratch *scratch;
    uint32_t taken;
    uint32_t count;
} ArrayBuilder;

static inline bool builder_open(ArrayBuilder *builder, Scratch *scratch, Error *error) {
    Buffer *output = scratch_take(scratch, error);
    if (!output) {
        return false;
    }
    buffer_open_document(output);
    *builder = (ArrayBuilder){output, scratch, scratch->taken, 0};
    return true;
}

// A missing value becomes null.
static inline bool builder_add(ArrayBuilder *builder, Value value, Error *error) {
    if (!scratch_admits(builder->output->size + value.size, error)) {
        return false;
    }
    buffer_append_index(builder->output, value_missing(value) ? BSON_TYPE_NULL : value.type,
                        builder->count++);
    buffer_append(builder->output, value.data, value.size);
    return true;
}

// Gives back the scratch that was taken since the array was opened.
static inline void builder_rewind(const ArrayBuilder *builder) {
    scratch_rewind(builder->scratch, builder->taken);
}

static inline bool builder_close(const ArrayBuilder *builder, Value *result) {
    *result = buffer_close_document(builder->output, 0);
    result->type = BSON_TYPE_ARRAY;
    return true;
}
