// `[A, B]`. An element that is missing becomes null.
#include "shared/pipeline/expression/forms.h"

typedef struct {
    Expression base;
    const Expression **elements;
    uint32_t count;
} Array;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Array *array = (const Array *)self;
    Buffer *output = scratch_take(scope->scratch, error);
    if (!output) {
        return false;
    }
    uint32_t taken = scope->scratch->taken;
    size_t start = buffer_open_document(output);
    for (uint32_t index = 0; index < array->count; index++) {
        const Expression *element = array->elements[index];
        Value value;
        if (!element->evaluate(element, scope, &value, error) ||
            !scratch_admits(output->size + value.size, error)) {
            return false;
        }
        buffer_append_index(output, value_missing(value) ? BSON_TYPE_NULL : value.type, index);
        buffer_append(output, value.data, value.size);
        scratch_rewind(scope->scratch, taken);
    }
    *result = buffer_close_document(output, start);
    result->type = BSON_TYPE_ARRAY;
    return true;
}

const Expression *array_compile(Compiler *compiler, Value spec, Error *error) {
    Array *array = COMPILER_NEW(compiler, Array, 1);
    array->base.evaluate = evaluate;
    array->elements = COMPILER_NEW(compiler, const Expression *, count_fields(spec));
    FOR_EACH_FIELD (field, spec) {
        const Expression *element = expression_compile(compiler, field.value, error);
        if (!element) {
            return nullptr;
        }
        array->elements[array->count++] = element;
    }
    return &array->base;
}
