// `$eq`, `$lt` and the like, and `$cmp`. Values of any two types compare, in the order of sorting.
#include "shared/pipeline/expression/constant.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/logic/logic.h"
#include "shared/value/order.h"

typedef struct {
    Expression base;
    const Expression *left;
    const Expression *right;
    int outcomes;
} Comparison;

// -1, 0 or 1.
static inline bool find_order(const Comparison *node, const Scope *scope, int *sign, Error *error) {
    Value left;
    Value right;
    if (!node->left->evaluate(node->left, scope, &left, error) ||
        !node->right->evaluate(node->right, scope, &right, error)) {
        return false;
    }
    int order = value_compare(left, right);
    *sign = THREE_WAY(order, 0);
    return true;
}

static bool evaluate_test(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Comparison *node = (const Comparison *)self;
    int sign;
    return find_order(node, scope, &sign, error) && result_bool(node->outcomes & (1 << (sign + 1)), result);
}

static bool evaluate_sign(const Expression *self, const Scope *scope, Value *result, Error *error) {
    int sign;
    return find_order((const Comparison *)self, scope, &sign, error) &&
           result_int(scope, sign, result, error);
}

static const Expression *compile(Compiler *compiler, const Call *call, Expression base, Error *error) {
    Arguments pair;
    if (!arguments_positional(compiler, call, 2, 2, &pair, error)) {
        return nullptr;
    }
    Comparison *node = COMPILER_NEW(compiler, Comparison, 1);
    *node = (Comparison){base, pair.items[0], pair.items[1], call->variant};
    return constant_fold(compiler, call, &node->base, pair, error);
}

const Expression *comparison_compile(Compiler *compiler, const Call *call, Error *error) {
    return compile(compiler, call, (Expression){evaluate_test}, error);
}

const Expression *cmp_compile(Compiler *compiler, const Call *call, Error *error) {
    return compile(compiler, call, (Expression){evaluate_sign}, error);
}
