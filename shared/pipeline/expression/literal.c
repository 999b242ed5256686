// A constant, or the argument of `$literal`.
#include "shared/pipeline/expression/forms.h"

typedef struct {
    Expression base;
    Value value;
} Literal;

static bool evaluate(const Expression *self, const Scope *, Value *result, Error *) {
    *result = ((const Literal *)self)->value;
    return true;
}

const Expression *literal_compile(Compiler *compiler, Value spec, Error *) {
    Literal *literal = COMPILER_NEW(compiler, Literal, 1);
    *literal = (Literal){{evaluate}, spec};
    return &literal->base;
}

const Expression *literal_operator_compile(Compiler *compiler, const Call *call, Error *error) {
    return literal_compile(compiler, call->spec, error);
}

bool expression_constant(const Expression *expression, Value *value) {
    if (expression->evaluate != evaluate) {
        return false;
    }
    *value = ((const Literal *)expression)->value;
    return true;
}
