#include "shared/pipeline/expression/constant.h"

const Expression *constant_fold(Compiler *compiler, const Call *call, const Expression *node,
                                Arguments arguments, Error *error) {
    Value value;
    for (uint32_t index = 0; index < arguments.count; index++) {
        if (!expression_constant(arguments.items[index], &value)) {
            return node;
        }
    }
    Scratch scratch = {};
    bool known = node->evaluate(node, &(Scope){.scratch = &scratch}, &value, error);
    if (known && value.size > 0) {
        value.data = compiler_own(compiler, g_memdup2(value.data, value.size), g_free);
    }
    scratch_release(&scratch);
    if (!known) {
        error->kind = ERROR_USAGE;
        error->at = call->name;
        return nullptr;
    }
    return literal_compile(compiler, value, error);
}
