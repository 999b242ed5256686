// `[A, B]`. An element that is missing becomes null.
#include "shared/pipeline/arrays/builder.h"
#include "shared/pipeline/expression/forms.h"

typedef struct {
    Expression base;
    const Expression **elements;
    uint32_t count;
} Array;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Array *array = (const Array *)self;
    ArrayBuilder builder;
    if (!builder_open(&builder, scope->scratch, error)) {
        return false;
    }
    for (uint32_t index = 0; index < array->count; index++) {
        const Expression *element = array->elements[index];
        Value value;
        if (!element->evaluate(element, scope, &value, error) || !builder_add(&builder, value, error)) {
            return false;
        }
        builder_rewind(&builder);
    }
    return builder_close(&builder, result);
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
