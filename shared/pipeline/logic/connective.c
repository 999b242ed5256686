// `$and`, `$or` and `$not`. Arguments are evaluated from the left, until one decides the result.
#include "shared/pipeline/expression/constant.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/logic/logic.h"
#include "shared/pipeline/logic/truth.h"

typedef struct {
    Expression base;
    Arguments arguments;
    bool deciding; // the truth of an argument that ends the search
    bool decided;  // the result then
} Connective;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Connective *node = (const Connective *)self;
    uint32_t taken = scope->scratch->taken;
    for (uint32_t index = 0; index < node->arguments.count; index++) {
        const Expression *argument = node->arguments.items[index];
        Value value;
        if (!argument->evaluate(argument, scope, &value, error)) {
            return false;
        }
        if (value_is_true(value) == node->deciding) {
            return result_bool(node->decided, result);
        }
        scratch_rewind(scope->scratch, taken);
    }
    return result_bool(!node->decided, result);
}

static const Expression *build(Compiler *compiler, const Call *call, Connective connective, Error *error) {
    Connective *node = COMPILER_NEW(compiler, Connective, 1);
    *node = connective;
    // As on the server, a constant that decides does so even after an argument that would fail.
    for (uint32_t index = 0; index < connective.arguments.count; index++) {
        Value constant;
        if (expression_constant(connective.arguments.items[index], &constant) &&
            value_is_true(constant) == node->deciding) {
            node->arguments = (Arguments){&connective.arguments.items[index], 1};
        }
    }
    return constant_fold(compiler, call, &node->base, node->arguments, error);
}

const Expression *connective_compile(Compiler *compiler, const Call *call, Error *error) {
    Arguments all;
    return arguments_positional(compiler, call, 0, UINT32_MAX, &all, error)
               ? build(compiler, call, (Connective){{evaluate}, all, call->variant, call->variant}, error)
               : nullptr;
}

const Expression *not_compile(Compiler *compiler, const Call *call, Error *error) {
    Arguments only;
    return arguments_positional(compiler, call, 1, 1, &only, error)
               ? build(compiler, call, (Connective){{evaluate}, only, true, false}, error)
               : nullptr;
}
