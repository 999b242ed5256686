// `$dateAdd`, and `$dateSubtract`, whose variant is -1.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/date_steps.h"

#include <stdckdint.h>

typedef struct {
    Expression base;
    const char *name;
    int direction;
    const Expression *start;
    Option unit;
    Option amount;
    Option timezone;
    TimeUnit step;
    int64_t steps;
    Zone zone;
} Addition;

// The order is the server's: a null zone hides a bad amount, and a null amount a bad zone.
static bool evaluate_options(Addition *node, const Scope *scope, bool *is_null, Error *error) {
    const Expression *computed = node->amount.computed;
    Value amount = {};
    if (!option_evaluate(&node->unit, scope, is_null, error) ||
        (computed && !*is_null && !computed->evaluate(computed, scope, &amount, error))) {
        return false;
    }
    *is_null |= computed && argument_is_null(amount);
    return option_evaluate(&node->timezone, scope, is_null, error) &&
           (*is_null || !computed || date_read_whole(amount, &node->steps, error) ||
            FAIL_WITHIN(error, "`amount`"));
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Addition *node = (Addition *)self;
    Value start;
    if (!node->start->evaluate(node->start, scope, &start, error)) {
        return false;
    }
    bool is_null = argument_is_null(start);
    int64_t instant = 0;
    if (!evaluate_options(node, scope, &is_null, error) ||
        (!is_null && !date_read_instant(start, &instant, error))) {
        return FAIL_WITHIN(error, "%s", node->name);
    }
    if (is_null) {
        return result_null(result);
    }
    int64_t steps = 0;
    if (ckd_mul(&steps, node->steps, node->direction) ||
        !date_add(instant, node->step, steps, &node->zone, &instant)) {
        return date_overflow(node->name, error);
    }
    return result_date(scope, instant, result, error);
}

const Expression *date_add_compile(Compiler *compiler, const Call *call, Error *error) {
    Addition *node = COMPILER_NEW(compiler, Addition, 1);
    *node = (Addition){
        .base = {evaluate},
        .name = call->name,
        .direction = call->variant,
        .unit = {.read = date_read_unit, .into = &node->step},
        .amount = {.read = date_read_whole, .into = &node->steps},
        .timezone = {.read = date_read_zone, .into = &node->zone},
    };
    const NamedArgument arguments[] = {
        {"startDate", .required = true, .expression = &node->start},
        {"unit", .required = true, .option = &node->unit},
        {"amount", .required = true, .option = &node->amount},
        {"timezone", .option = &node->timezone},
        {},
    };
    if (!arguments_named(compiler, call, arguments, error)) {
        return nullptr;
    }
    return date_unless_null(compiler, &node->base, arguments,
                            (const Option *[]){&node->unit, &node->timezone, nullptr});
}
