// The accumulators as expressions, over their arguments or over one array.
#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/order.h"

// None of them uses an arena.
static const Accumulator *const ACCUMULATORS[] = {
    [STATISTIC_SUM] = &ACCUMULATOR_SUM,
    [STATISTIC_AVG] = &ACCUMULATOR_AVG,
    [STATISTIC_STD_DEV_POP] = &ACCUMULATOR_STD_DEV_POP,
    [STATISTIC_STD_DEV_SAMP] = &ACCUMULATOR_STD_DEV_SAMP,
};

static bool accumulate(const Listed *node, Value operand, void *state, Error *) {
    ACCUMULATORS[node->variant]->add(state, operand, nullptr);
    return true;
}

static bool statistic(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    const Accumulator *accumulator = ACCUMULATORS[node->variant];
    Buffer *output = scratch_take(scope->scratch, error);
    uint32_t taken = scope->scratch->taken;
    Buffer *memory = output ? scratch_take(scope->scratch, error) : nullptr;
    if (!memory) {
        return false;
    }
    void *state = memset(buffer_extend(memory, accumulator->state_size), 0, accumulator->state_size);
    if (!listed_visit(node, scope, accumulate, state, error)) {
        return false;
    }
    bson_type_t type = accumulator->result(state, nullptr, output);
    *result = type == BSON_TYPE_NULL ? null_value() : (Value){output->data, (uint32_t)output->size, type};
    scratch_rewind(scope->scratch, taken);
    return true;
}

const Expression *statistic_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 0, UINT32_MAX, statistic, error);
}

// Of equal values the first stays, unlike in a `$group`.
static bool challenge(const Listed *node, Value operand, void *context, Error *) {
    Value *best = context;
    if (argument_is_null(operand)) {
        return true;
    }
    int order = argument_is_null(*best) ? node->variant : value_compare(operand, *best);
    if (THREE_WAY(order, 0) == node->variant) {
        *best = operand;
    }
    return true;
}

static bool extreme(const Expression *self, const Scope *scope, Value *result, Error *error) {
    *result = null_value();
    return listed_visit((const Listed *)self, scope, challenge, result, error);
}

const Expression *extreme_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 0, UINT32_MAX, extreme, error);
}
