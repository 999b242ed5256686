// The node of every string operator that has a fixed list of arguments.
#include "shared/pipeline/expression/constant.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

typedef struct {
    Expression base;
    const char *name;
    const Signature *signature;
    Arguments arguments;
    Operands operands; // all that is the same for every item
} Application;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Application *node = (const Application *)self;
    Operands operands = node->operands;
    operands.scope = scope;
    for (uint32_t index = 0; index < node->arguments.count; index++) {
        const Expression *argument = node->arguments.items[index];
        if (!argument->evaluate(argument, scope, &operands.values[index], error)) {
            return false;
        }
        if (node->signature->null_ends && argument_is_null(operands.values[0])) {
            return result_null(result);
        }
    }
    return node->signature->apply(&operands, result, error) || FAIL_WITHIN(error, "%s", node->name);
}

static bool compile_arguments(Compiler *compiler, const Call *call, Application *node, Error *error) {
    const Signature *signature = node->signature;
    if (!signature->names[0]) {
        return arguments_positional(compiler, call, signature->least, signature->most, &node->arguments,
                                    error);
    }
    const Expression **items = COMPILER_NEW(compiler, const Expression *, signature->most);
    NamedArgument named[MAX_OPERANDS + 1] = {};
    for (uint32_t index = 0; index < MAX_OPERANDS && signature->names[index]; index++) {
        named[index] =
            (NamedArgument){signature->names[index], index < signature->least, .expression = &items[index]};
    }
    // At most one is optional, so those given leave no gap.
    node->arguments = (Arguments){items, count_fields(call->spec)};
    return arguments_named(compiler, call, named, error);
}

static bool fix_pattern(Compiler *compiler, const Call *call, Application *node, Error *error) {
    const Signature *signature = node->signature;
    node->operands.pattern = pattern_new(compiler);
    Operands constants = {};
    for (uint32_t index = 1; index <= signature->last_pattern_argument && index < node->arguments.count;
         index++) {
        if (!expression_constant(node->arguments.items[index], &constants.values[index])) {
            return true;
        }
    }
    const void *at = value_field(call->spec, signature->names[1] ? signature->names[1] : "1").data;
    PatternText written = {};
    if (!signature->read_pattern(&constants, &written, error) ||
        (written.source.bytes && !pattern_fix(node->operands.pattern, written, at, error))) {
        error->kind = ERROR_USAGE;
        error->at = at;
        return FAIL_WITHIN(error, "%s", call->name);
    }
    node->operands.pattern_fixed = written.source.bytes != nullptr;
    return true;
}

const Expression *signature_compile(Compiler *compiler, const Call *call, const Signature *signature,
                                    Error *error) {
    Application *node = COMPILER_NEW(compiler, Application, 1);
    *node = (Application){{evaluate}, call->name, signature, .operands = {.variant = call->variant}};
    if (!compile_arguments(compiler, call, node, error) ||
        (signature->read_pattern && !fix_pattern(compiler, call, node, error))) {
        return nullptr;
    }
    node->operands.count = node->arguments.count;
    return constant_fold(compiler, call, &node->base, node->arguments, error);
}
