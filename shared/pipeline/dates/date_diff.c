// `$dateDiff`: how many units begin between two dates.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/date_steps.h"

typedef struct {
    Expression base;
    const Expression *start;
    const Expression *end;
    Option unit;
    Option start_of_week;
    Option timezone;
    TimeUnit step;
    int week_start;
    Zone zone;
} Difference;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Difference *node = (Difference *)self;
    Value start;
    Value end = {};
    if (!node->start->evaluate(node->start, scope, &start, error) ||
        (!argument_is_null(start) && !node->end->evaluate(node->end, scope, &end, error))) {
        return false;
    }
    bool is_null = argument_is_null(end);
    int64_t from = 0;
    int64_t until = 0;
    if (!option_evaluate(&node->unit, scope, &is_null, error) ||
        (node->step == UNIT_WEEK && !option_evaluate(&node->start_of_week, scope, &is_null, error)) ||
        !option_evaluate(&node->timezone, scope, &is_null, error) ||
        (!is_null && !(date_read_instant(start, &from, error) && date_read_instant(end, &until, error)))) {
        return FAIL_WITHIN(error, "$dateDiff");
    }
    if (is_null) {
        return result_null(result);
    }
    int64_t count = 0;
    if (!date_difference(from, until, node->step, node->week_start, &node->zone, &count)) {
        return FAIL(error, ERROR_ITEM, "$dateDiff: the difference does not fit in a long");
    }
    return result_long(scope, count, result, error);
}

const Expression *date_diff_compile(Compiler *compiler, const Call *call, Error *error) {
    Difference *node = COMPILER_NEW(compiler, Difference, 1);
    *node = (Difference){
        .base = {evaluate},
        .unit = {.read = date_read_unit, .into = &node->step},
        .start_of_week = {.read = date_read_week_start, .into = &node->week_start},
        .timezone = {.read = date_read_zone, .into = &node->zone},
    };
    const NamedArgument arguments[] = {
        {"startDate", .required = true, .expression = &node->start},
        {"endDate", .required = true, .expression = &node->end},
        {"unit", .required = true, .option = &node->unit},
        {"timezone", .option = &node->timezone},
        {"startOfWeek", .option = &node->start_of_week},
        {},
    };
    if (!arguments_named(compiler, call, arguments, error)) {
        return nullptr;
    }
    return date_unless_null(compiler, &node->base, arguments,
                            (const Option *[]){&node->unit, &node->start_of_week, &node->timezone, nullptr});
}
