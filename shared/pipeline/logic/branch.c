// `$cond` and `$switch`. Only the branch that is chosen is evaluated.
#include "shared/pipeline/logic/logic.h"
#include "shared/pipeline/logic/truth.h"

typedef struct {
    const Expression *condition;
    const Expression *outcome;
} Branch;

typedef struct {
    Expression base;
    Branch *branches;
    uint32_t count;
    const Expression *otherwise; // may be nullptr
} Choice;

static const char NO_BRANCH[] = "$switch: no `case` is true, and there is no `default`";

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Choice *node = (const Choice *)self;
    uint32_t taken = scope->scratch->taken;
    for (const Branch *branch = node->branches; branch < node->branches + node->count; branch++) {
        Value value;
        if (!branch->condition->evaluate(branch->condition, scope, &value, error)) {
            return false;
        }
        bool chosen = value_is_true(value);
        scratch_rewind(scope->scratch, taken);
        if (chosen) {
            return branch->outcome->evaluate(branch->outcome, scope, result, error);
        }
    }
    return node->otherwise ? node->otherwise->evaluate(node->otherwise, scope, result, error)
                           : FAIL(error, ERROR_ITEM, "%s", NO_BRANCH);
}

static Choice *choice_new(Compiler *compiler, uint32_t count) {
    Choice *node = COMPILER_NEW(compiler, Choice, 1);
    *node = (Choice){.base = {evaluate}, .branches = COMPILER_NEW(compiler, Branch, count), .count = count};
    return node;
}

// The outcome itself, if constant conditions settle which it is.
static const Expression *simplify(const Choice *node, const Call *call, Error *error) {
    for (uint32_t index = 0; index < node->count; index++) {
        Value constant;
        if (!expression_constant(node->branches[index].condition, &constant)) {
            return &node->base;
        }
        if (value_is_true(constant)) {
            return node->branches[index].outcome;
        }
    }
    if (!node->otherwise) {
        error_set(error, ERROR_USAGE, call->name, "%s", NO_BRANCH);
    }
    return node->otherwise;
}

const Expression *cond_compile(Compiler *compiler, const Call *call, Error *error) {
    Choice *node = choice_new(compiler, 1);
    if (call->spec.type == BSON_TYPE_DOCUMENT) {
        const NamedArgument arguments[] = {
            {"if", .required = true, .expression = &node->branches->condition},
            {"then", .required = true, .expression = &node->branches->outcome},
            {"else", .required = true, .expression = &node->otherwise},
            {},
        };
        return arguments_named(compiler, call, arguments, error) ? simplify(node, call, error) : nullptr;
    }
    Arguments three;
    if (!arguments_positional(compiler, call, 3, 3, &three, error)) {
        return nullptr;
    }
    *node->branches = (Branch){three.items[0], three.items[1]};
    node->otherwise = three.items[2];
    return simplify(node, call, error);
}

static bool compile_branches(Compiler *compiler, const Call *call, Value list, Branch *branch, Error *error) {
    if (list.type != BSON_TYPE_ARRAY || value_empty(list)) {
        return FAIL_AT(error, list.data,
                       "`branches` of `$switch` must be a list of at least one `{case, then}`");
    }
    FOR_EACH_FIELD (element, list) {
        const NamedArgument arguments[] = {
            {"case", .required = true, .expression = &branch->condition},
            {"then", .required = true, .expression = &branch->outcome},
            {},
        };
        if (!arguments_named(compiler, &(Call){.name = call->name, .spec = element.value}, arguments,
                             error)) {
            return FAIL_WITHIN(error, "branch %s", element.name);
        }
        branch++;
    }
    return true;
}

const Expression *switch_compile(Compiler *compiler, const Call *call, Error *error) {
    Value list = value_field(call->spec, "branches");
    Choice *node = choice_new(compiler, count_fields(list));
    const NamedArgument arguments[] = {
        {"branches", .required = true},
        {"default", .expression = &node->otherwise},
        {},
    };
    return arguments_named(compiler, call, arguments, error) &&
                   compile_branches(compiler, call, list, node->branches, error)
               ? simplify(node, call, error)
               : nullptr;
}
