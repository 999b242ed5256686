// `$type` and `$isNumber`.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/types/types.h"
#include "shared/value/number.h"

typedef struct {
    Expression base;
    const Expression *input;
} Inquiry;

static bool evaluate_type(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Expression *input = ((const Inquiry *)self)->input;
    Value value;
    Buffer *output =
        input->evaluate(input, scope, &value, error) ? result_open_string(scope, error) : nullptr;
    if (!output) {
        return false;
    }
    const char *name = value_type_name(value);
    buffer_append(output, name, strlen(name));
    *result = result_close_string(output);
    return true;
}

static bool evaluate_is_number(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Expression *input = ((const Inquiry *)self)->input;
    Value value;
    return input->evaluate(input, scope, &value, error) && result_bool(value_is_number(value), result);
}

static const Expression *inquiry_compile(Compiler *compiler, const Call *call, Expression base,
                                         Error *error) {
    Arguments only;
    if (!arguments_positional(compiler, call, 1, 1, &only, error)) {
        return nullptr;
    }
    Inquiry *node = COMPILER_NEW(compiler, Inquiry, 1);
    *node = (Inquiry){base, only.items[0]};
    return &node->base;
}

const Expression *type_compile(Compiler *compiler, const Call *call, Error *error) {
    return inquiry_compile(compiler, call, (Expression){evaluate_type}, error);
}

const Expression *is_number_compile(Compiler *compiler, const Call *call, Error *error) {
    return inquiry_compile(compiler, call, (Expression){evaluate_is_number}, error);
}
