#include "shared/pipeline/arithmetic/calculation.h"

#include "shared/pipeline/expression/constant.h"
#include "shared/pipeline/expression/result.h"

typedef struct {
    const Expression *computed; // nullptr for a constant
    Operand constant;
} Term;

typedef struct {
    Expression base;
    const char *name;
    Formula formula;
    Term *terms;
    uint32_t count;
} Calculation;

static inline void read_operand(Value value, Operand *operand) {
    operand->type = value.type;
    switch (value.type) {
    case BSON_TYPE_INT32:
        become_whole(operand, KIND_INT, (int32_t)read_uint32(value.data));
        break;
    case BSON_TYPE_INT64:
        become_whole(operand, KIND_LONG, (int64_t)read_uint64(value.data));
        break;
    case BSON_TYPE_DATE_TIME:
        become_whole(operand, KIND_DATE, (int64_t)read_uint64(value.data));
        break;
    case BSON_TYPE_DOUBLE:
        become_double(operand, number_double(value));
        break;
    case BSON_TYPE_DECIMAL128:
        become_decimal(operand, decimal_read(value.data));
        break;
    default:
        operand->kind = argument_is_null(value) ? KIND_NULL : KIND_OTHER;
    }
}

// A NaN keeps its bits, as on the server.
static inline bool write_operand(const Scope *scope, const Operand *operand, Value *result, Error *error) {
    switch (operand->kind) {
    case KIND_DATE:
        return result_date(scope, operand->whole, result, error);
    case KIND_DOUBLE:
        return result_bytes(scope, BSON_TYPE_DOUBLE, &(double){BSON_DOUBLE_TO_LE(operand->real)}, 8, result,
                            error);
    case KIND_DECIMAL: {
        uint64_t words[] = {GUINT64_TO_LE(operand->decimal.w[0]), GUINT64_TO_LE(operand->decimal.w[1])};
        return result_bytes(scope, BSON_TYPE_DECIMAL128, words, sizeof words, result, error);
    }
    default:
        return operand->kind == KIND_INT && operand->whole == (int32_t)operand->whole
                   ? result_int(scope, (int32_t)operand->whole, result, error)
                   : result_long(scope, operand->whole, result, error);
    }
}

static inline bool evaluate_term(const Term *term, const Scope *scope, Operand *operand, Error *error) {
    if (!term->computed) {
        *operand = term->constant;
        return true;
    }
    uint32_t taken = scope->scratch->taken;
    Value value;
    if (!term->computed->evaluate(term->computed, scope, &value, error)) {
        return false;
    }
    read_operand(value, operand);
    scratch_rewind(scope->scratch, taken);
    return true;
}

static const char *kinds_up_to(Kind widest) {
    switch (widest) {
    case KIND_LONG:
        return "an int or a long";
    case KIND_DATE:
        return "a number or a date";
    default:
        return "a number";
    }
}

static inline bool check_kind(const Calculation *node, const Operand *operand, Error *error) {
    return operand->kind <= node->formula.widest ||
           FAIL(error, ERROR_ITEM, "%s: expected %s, not %s", node->name, kinds_up_to(node->formula.widest),
                value_type_name((Value){.type = operand->type}));
}

static inline bool take_step(const Calculation *node, Operand *left, const Operand *right, Error *error) {
    return check_kind(node, right, error) &&
           (node->formula.step(left, right, error) || FAIL_WITHIN(error, "%s", node->name));
}

static bool evaluate_pair(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Calculation *node = (const Calculation *)self;
    Operand left;
    Operand right;
    if (!evaluate_term(&node->terms[0], scope, &left, error)) {
        return false;
    }
    if (node->formula.shape != SHAPE_TWO && left.kind > node->formula.widest) {
        return left.kind == KIND_NULL ? result_null(result) : check_kind(node, &left, error);
    }
    if (!evaluate_term(&node->terms[1], scope, &right, error)) {
        return false;
    }
    if (wider_kind(&left, &right) == KIND_NULL) {
        return result_null(result);
    }
    return check_kind(node, &left, error) && take_step(node, &left, &right, error) &&
           write_operand(scope, &left, result, error);
}

static bool evaluate_chain(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Calculation *node = (const Calculation *)self;
    Operand total;
    become_whole(&total, KIND_INT, node->formula.start);
    for (uint32_t index = 0; index < node->count; index++) {
        Operand next;
        if (!evaluate_term(&node->terms[index], scope, &next, error)) {
            return false;
        }
        if (next.kind == KIND_NULL) {
            return result_null(result);
        }
        if (!take_step(node, &total, &next, error)) {
            return false;
        }
    }
    return write_operand(scope, &total, result, error);
}

static Term term_of(const Expression *argument) {
    Value value;
    if (!expression_constant(argument, &value)) {
        return (Term){.computed = argument};
    }
    Term term = {};
    read_operand(value, &term.constant);
    if (term.constant.kind < KIND_DECIMAL) {
        term.constant.decimal = operand_decimal(&term.constant);
        term.constant.has_decimal = true;
    }
    return term;
}

static const Expression *build(Compiler *compiler, const Call *call, const Formula *formula,
                               Arguments arguments, Error *error) {
    Calculation *node = COMPILER_NEW(compiler, Calculation, 1);
    *node = (Calculation){
        .base = {formula->shape >= SHAPE_CHAIN ? evaluate_chain : evaluate_pair},
        .name = call->name,
        .formula = *formula,
        .terms = COMPILER_NEW(compiler, Term, MAX(arguments.count, 2)), // a zeroed term is the int 0
        .count = arguments.count,
    };
    for (uint32_t index = 0; index < arguments.count; index++) {
        node->terms[index] = term_of(arguments.items[index]);
    }
    return constant_fold(compiler, call, &node->base, arguments, error);
}

// The server makes one constant of those that start a chain. It shows: ints that add up to a long stay one.
static bool fold_leading_constants(Compiler *compiler, const Call *call, const Formula *formula,
                                   Arguments *chain, Error *error) {
    uint32_t leading = 0;
    while (leading < chain->count && expression_constant(chain->items[leading], &(Value){})) {
        leading++;
    }
    if (leading < 2 || leading == chain->count) {
        return true;
    }
    const Expression *folded = build(compiler, call, formula, (Arguments){chain->items, leading}, error);
    *chain = (Arguments){chain->items + leading - 1, chain->count - leading + 1};
    chain->items[0] = folded;
    return folded;
}

// Where order does not matter, the server makes one constant of them all, and puts it last. That decides
// which of a null and a wrong type is met first.
static bool fold_pooled_constants(Compiler *compiler, const Call *call, const Formula *formula,
                                  Arguments *pool, Error *error) {
    Arguments constants = {COMPILER_NEW(compiler, const Expression *, pool->count), 0};
    Arguments computed = {pool->items, 0};
    for (uint32_t index = 0; index < pool->count; index++) {
        Arguments *side = expression_constant(pool->items[index], &(Value){}) ? &constants : &computed;
        side->items[side->count++] = pool->items[index];
    }
    if (constants.count == 0) {
        return true;
    }
    const Expression *folded =
        constants.count == 1 ? constants.items[0] : build(compiler, call, formula, constants, error);
    pool->items[computed.count] = folded;
    pool->count = computed.count + 1;
    return folded;
}

const Expression *calculation_compile(Compiler *compiler, const Call *call, const Formula *formula,
                                      Error *error) {
    static const struct {
        uint32_t least, most;
    } COUNTS[] = {
        [SHAPE_ONE] = {1, 1},           [SHAPE_TWO] = {2, 2},
        [SHAPE_ONE_OR_TWO] = {1, 2},    [SHAPE_CHAIN] = {0, UINT32_MAX},
        [SHAPE_POOL] = {0, UINT32_MAX},
    };
    Shape shape = formula->shape;
    Arguments arguments;
    if (!arguments_positional(compiler, call, COUNTS[shape].least, COUNTS[shape].most, &arguments, error) ||
        (shape == SHAPE_CHAIN && !fold_leading_constants(compiler, call, formula, &arguments, error)) ||
        (shape == SHAPE_POOL && !fold_pooled_constants(compiler, call, formula, &arguments, error))) {
        return nullptr;
    }
    return build(compiler, call, formula, arguments, error);
}
