// `$ifNull`: the first argument that is neither null nor missing, or else the last, whatever it is.
#include "shared/pipeline/logic/logic.h"

typedef struct {
    Expression base;
    Arguments candidates;
} IfNull;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Arguments candidates = ((const IfNull *)self)->candidates;
    for (uint32_t index = 0; index < candidates.count; index++) {
        if (!candidates.items[index]->evaluate(candidates.items[index], scope, result, error)) {
            return false;
        }
        if (!argument_is_null(*result)) {
            break;
        }
    }
    return true;
}

const Expression *if_null_compile(Compiler *compiler, const Call *call, Error *error) {
    IfNull *node = COMPILER_NEW(compiler, IfNull, 1);
    node->base.evaluate = evaluate;
    if (!arguments_positional(compiler, call, 2, UINT32_MAX, &node->candidates, error)) {
        return nullptr;
    }
    // Constants at the start may settle it.
    Value constant;
    for (uint32_t index = 0; expression_constant(node->candidates.items[index], &constant); index++) {
        if (!argument_is_null(constant) || index + 1 == node->candidates.count) {
            return node->candidates.items[index];
        }
    }
    return &node->base;
}
