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
    node->bins_vary = node->bin_size.computed || node->unit.computed || node->start_of_week.computed ||
                      node->timezone.computed;
    date_bins_reset(&node->bins);
    return date_unless_null(
        compiler, &node->base, arguments,
        (const Option *[]){&node->bin_size, &node->unit, &node->start_of_week, &node->timezone, nullptr});
}
