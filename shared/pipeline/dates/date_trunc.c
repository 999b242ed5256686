// `$dateTrunc`: the start of the bin in which a date lies.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/date_bins.h"

#include <inttypes.h>

typedef struct {
    Expression base;
    const Expression *date;
    bool bins_vary;
    DateBins bins;
    Option bin_size;
    Option unit;
    Option start_of_week;
    Option timezone;
} Truncation;

static bool read_bin_size(Value value, void *into, Error *error) {
    int64_t *size = into;
    return argument_whole_number(value, size, error) &&
           (*size > 0 || FAIL(error, ERROR_ITEM, "expected 1 or more, not %" PRId64, *size));
}

// The order is the server's: a null argument hides the faults of those after it.
static bool evaluate_bins(Truncation *node, const Scope *scope, bool *is_null, Error *error) {
    bool evaluated =
        option_evaluate(&node->bin_size, scope, is_null, error) &&
        option_evaluate(&node->unit, scope, is_null, error) &&
        (node->bins.unit != UNIT_WEEK || option_evaluate(&node->start_of_week, scope, is_null, error)) &&
        option_evaluate(&node->timezone, scope, is_null, error);
    date_bins_reset(&node->bins);
    return evaluated;
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Truncation *node = (Truncation *)self;
    Value date;
    if (!node->date->evaluate(node->date, scope, &date, error)) {
        return false;
    }
    bool is_null = argument_is_null(date);
    if (node->bins_vary && !evaluate_bins(node, scope, &is_null, error)) {
        return FAIL_WITHIN(error, "$dateTrunc");
    }
    if (is_null) {
        return result_null(result);
    }
    int64_t instant = 0;
    int64_t start = 0;
    if (!date_read_instant(date, &instant, error) || !date_bins_find(&node->bins, instant, &start, error)) {
        return FAIL_WITHIN(error, "$dateTrunc");
    }
    return result_date(scope, start, result, error);
}

// Unless all its arguments are constant, the server turns a call with a constant null into null. That holds
// even for a `startOfWeek` that the unit does not use.
static bool is_always_null(const Truncation *node) {
    const Expression *arguments[] = {node->date, node->bin_size.computed, node->unit.computed,
                                     node->start_of_week.computed, node->timezone.computed};
    bool any_null = false;
    bool any_varies = false;
    for (size_t index = 0; index < G_N_ELEMENTS(arguments); index++) {
        Value constant;
        if (arguments[index] && expression_constant(arguments[index], &constant)) {
            any_null |= argument_is_null(constant);
        } else if (arguments[index]) {
            any_varies = true;
        }
    }
    return any_null && any_varies;
}

const Expression *date_trunc_compile(Compiler *compiler, const Call *call, Error *error) {
    Truncation *node = COMPILER_NEW(compiler, Truncation, 1);
    *node = (Truncation){
        .base = {evaluate},
        .bins = {.size = 1},
        .bin_size = {.read = read_bin_size, .into = &node->bins.size},
        .unit = {.read = date_read_unit, .into = &node->bins.unit},
        .start_of_week = {.read = date_read_week_start, .into = &node->bins.week_start},
        .timezone = {.read = date_read_zone, .into = &node->bins.zone},
    };
    const NamedArgument arguments[] = {
        {"date", .required = true, .expression = &node->date},
        {"unit", .required = true, .option = &node->unit},
        {"binSize", .option = &node->bin_size},
        {"timezone", .option = &node->timezone},
        {"startOfWeek", .option = &node->start_of_week},
        {},
    };
    if (!arguments_named(compiler, call, arguments, error)) {
        return nullptr;
    }
    if (is_always_null(node)) {
        return literal_compile(compiler, null_value(), error);
    }
    node->bins_vary = node->bin_size.computed || node->unit.computed || node->start_of_week.computed ||
                      node->timezone.computed;
    date_bins_reset(&node->bins);
    return &node->base;
}
