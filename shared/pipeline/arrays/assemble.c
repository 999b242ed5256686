// `$slice`, `$concatArrays`, `$reverseArray` and `$range`.
#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/arrays/builder.h"
#include "shared/pipeline/expression/result.h"

// Adds the elements from `start` up to `end`.
static bool add_elements(ArrayBuilder *builder, Value array, int64_t start, int64_t end, Error *error) {
    Field element = {};
    for (int64_t index = 0; index < end && value_next_field(array, &element); index++) {
        if (index >= start && !builder_add(builder, element.value, error)) {
            return false;
        }
    }
    return true;
}

static bool slice(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    bool has_start = node->arguments.count == 3;
    Value array;
    Value value;
    if (!listed_argument(node, 0, scope, &array, error) || !listed_argument(node, 1, scope, &value, error)) {
        return false;
    }
    if (argument_is_null(array) || argument_is_null(value)) {
        return result_null(result);
    }
    int64_t second = 0;
    if (!expect_type(node->name, array, BSON_TYPE_ARRAY, error) ||
        !expect_int(node->name, has_start ? "the start" : "the count", value, INT32_MIN, &second, error) ||
        (has_start && !listed_argument(node, 2, scope, &value, error))) {
        return false;
    }
    if (argument_is_null(value)) {
        return result_null(result);
    }
    int64_t count = ABS(second);
    if (has_start && !expect_int(node->name, "the count", value, 1, &count, error)) {
        return false;
    }
    int64_t start = has_start ? second : 0;
    if (second < 0) {
        start = second + count_fields(array);
        start = MAX(start, 0);
    }
    ArrayBuilder builder;
    return builder_open(&builder, scope->scratch, error) &&
           add_elements(&builder, array, start, start + count, error) && builder_close(&builder, result);
}

const Expression *slice_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 2, 3, slice, error);
}

static bool concatenate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    ArrayBuilder builder;
    if (!builder_open(&builder, scope->scratch, error)) {
        return false;
    }
    for (uint32_t index = 0; index < node->arguments.count; index++) {
        Value array;
        if (!listed_argument(node, index, scope, &array, error)) {
            return false;
        }
        if (argument_is_null(array)) {
            return result_null(result);
        }
        if (!expect_type(node->name, array, BSON_TYPE_ARRAY, error) ||
            !add_elements(&builder, array, 0, INT64_MAX, error)) {
            return false;
        }
        builder_rewind(&builder);
    }
    return builder_close(&builder, result);
}

const Expression *concat_arrays_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 0, UINT32_MAX, concatenate, error);
}

static bool reverse(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    Value array;
    if (!listed_argument(node, 0, scope, &array, error)) {
        return false;
    }
    if (argument_is_null(array)) {
        return result_null(result);
    }
    ArrayBuilder builder;
    if (!expect_type(node->name, array, BSON_TYPE_ARRAY, error) ||
        !builder_open(&builder, scope->scratch, error)) {
        return false;
    }
    // BSON can only be walked forwards.
    Buffer *elements = scratch_take(scope->scratch, error);
    if (!elements) {
        return false;
    }
    FOR_EACH_FIELD (element, array) {
        buffer_append(elements, &element.value, sizeof(Value));
    }
    for (size_t left = elements->size / sizeof(Value); left > 0; left--) {
        if (!builder_add(&builder, ((const Value *)elements->data)[left - 1], error)) {
            return false;
        }
    }
    builder_rewind(&builder);
    return builder_close(&builder, result);
}

const Expression *reverse_array_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 1, 1, reverse, error);
}

static bool range(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    int64_t start = 0;
    int64_t end = 0;
    int64_t step = 1;
    if (!listed_int(node, 0, "the start", INT32_MIN, scope, &start, error) ||
        !listed_int(node, 1, "the end", INT32_MIN, scope, &end, error) ||
        !listed_int(node, 2, "the step", INT32_MIN, scope, &step, error)) {
        return false;
    }
    if (step == 0) {
        return FAIL(error, ERROR_ITEM, "%s: the step may not be 0", node->name);
    }
    int64_t count = (end - start + step - (step > 0 ? 1 : -1)) / step;
    if (count > 0 && !scratch_admits((size_t)count * (ELEMENT_BYTES + sizeof(int32_t)), error)) {
        return FAIL_WITHIN(error, "%s of %" PRId64 " numbers", node->name, count);
    }
    ArrayBuilder builder;
    bool built = builder_open(&builder, scope->scratch, error);
    for (int64_t index = 0; built && index < count; index++) {
        Number number = number_of_whole(start + (index * step));
        built = builder_add(&builder, number_value(&number), error);
    }
    return built && builder_close(&builder, result);
}

const Expression *range_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 2, 3, range, error);
}
