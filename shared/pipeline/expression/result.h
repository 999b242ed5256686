// Computed values for an operator to return. Their bytes lie in scratch.
#pragma once

#include "shared/pipeline/expression/expression.h"
#include "shared/value/number.h"

static inline bool result_null(Value *result) {
    *result = null_value();
    return true;
}

static inline bool result_bool(bool truth, Value *result) {
    static const uint8_t BYTES[] = {0, 1};
    *result = (Value){&BYTES[truth], 1, BSON_TYPE_BOOL};
    return true;
}

// A copy of a value's bytes, which are little-endian.
static inline bool result_bytes(const Scope *scope, bson_type_t type, const void *bytes, uint32_t size,
                                Value *result, Error *error) {
    if (size <= SCRATCH_CELL_BYTES) {
        *result = (Value){memcpy(scratch_take_cell(scope->scratch), bytes, size), size, type};
        return true;
    }
    Buffer *output = scratch_take(scope->scratch, error);
    if (!output) {
        return false;
    }
    *result = (Value){memcpy(buffer_extend(output, size), bytes, size), size, type};
    return true;
}

static inline bool result_int(const Scope *scope, int32_t number, Value *result, Error *error) {
    return result_bytes(scope, BSON_TYPE_INT32, &(int32_t){GINT32_TO_LE(number)}, 4, result, error);
}

static inline bool result_long(const Scope *scope, int64_t number, Value *result, Error *error) {
    return result_bytes(scope, BSON_TYPE_INT64, &(int64_t){GINT64_TO_LE(number)}, 8, result, error);
}

static inline bool result_date(const Scope *scope, int64_t milliseconds, Value *result, Error *error) {
    return result_bytes(scope, BSON_TYPE_DATE_TIME, &(int64_t){GINT64_TO_LE(milliseconds)}, 8, result, error);
}

// A buffer to which the caller appends a string's text, within scratch_admits.
static inline Buffer *result_open_string(const Scope *scope, Error *error) {
    Buffer *output = scratch_take(scope->scratch, error);
    if (output) {
        buffer_extend(output, 4);
    }
    return output;
}

static inline Value result_close_string(Buffer *output) {
    buffer_append(output, "", 1);
    memcpy(output->data, &(uint32_t){GUINT32_TO_LE((uint32_t)output->size - 4)}, 4);
    return (Value){output->data, (uint32_t)output->size, BSON_TYPE_UTF8};
}
