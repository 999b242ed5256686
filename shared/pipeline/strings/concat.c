// `$concat`.
#include "shared/pipeline/expression/constant.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

typedef struct {
    Expression base;
    Arguments parts;
} Concatenation;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Arguments parts = ((const Concatenation *)self)->parts;
    Buffer *output = result_open_string(scope, error);
    if (!output) {
        return false;
    }
    uint32_t taken = scope->scratch->taken;
    for (uint32_t index = 0; index < parts.count; index++) {
        Value part;
        if (!parts.items[index]->evaluate(parts.items[index], scope, &part, error)) {
            return false;
        }
        if (argument_is_null(part)) {
            return result_null(result);
        }
        Text text;
        if (!text_read(part, "each part", &text, error) || !text_append(output, text, error)) {
            return FAIL_WITHIN(error, "$concat");
        }
        scratch_rewind(scope->scratch, taken);
    }
    *result = result_close_string(output);
    return true;
}

static bool check_constants(const Call *call, Arguments parts, Error *error) {
    for (uint32_t index = 0; index < parts.count; index++) {
        Value part;
        if (expression_constant(parts.items[index], &part) && part.type != BSON_TYPE_UTF8 &&
            !argument_is_null(part)) {
            return FAIL_AT(error, call->name, "`$concat` joins strings, not a constant %s; use `$toString`",
                           value_type_name(part));
        }
    }
    return true;
}

const Expression *concat_compile(Compiler *compiler, const Call *call, Error *error) {
    Concatenation *node = COMPILER_NEW(compiler, Concatenation, 1);
    node->base.evaluate = evaluate;
    return arguments_positional(compiler, call, 0, UINT32_MAX, &node->parts, error) &&
                   check_constants(call, node->parts, error)
               ? constant_fold(compiler, call, &node->base, node->parts, error)
               : nullptr;
}
