// `$dateFromParts`: a date from its numbers, each of which may run over into the next.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/civil.h"
#include "shared/value/date_steps.h"

#include <inttypes.h>
#include <stdckdint.h>

// In the server's order of evaluation. In a week date, the last three are the ISO year, week and day.
enum {
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    TIMEZONE,
    YEAR,
    MONTH,
    DAY,
    OPTION_COUNT
};

typedef struct {
    Expression base;
    bool week_date;
    Option options[OPTION_COUNT];
    int64_t parts[OPTION_COUNT];
    Zone zone;
} Assembly;

static bool check_range(int64_t number, int least, int most, Error *error) {
    return (number >= least && number <= most) ||
           FAIL(error, ERROR_ITEM, "expected %d to %d, not %" PRId64, least, most, number);
}

static bool read_small(Value value, void *into, Error *error) {
    return date_read_whole(value, into, error) && check_range(*(int64_t *)into, INT16_MIN, INT16_MAX, error);
}

// Not done as it is read, since a null month or day hides it.
static bool check_year(const Assembly *node, Error *error) {
    return check_range(node->parts[YEAR], 1, 9999, error) ||
           FAIL_WITHIN(error, "$dateFromParts: `%s`", node->options[YEAR].name);
}

static bool assemble(Assembly *node, int64_t *instant) {
    const int64_t *parts = node->parts;
    int64_t day = node->week_date ? civil_iso_day(parts[YEAR], parts[MONTH], parts[DAY])
                                  : civil_month_start(parts[YEAR], parts[MONTH]) + parts[DAY] - 1;
    int64_t wall = (day * SECONDS_PER_DAY) + (parts[HOUR] * 3600) + (parts[MINUTE] * 60);
    int64_t microseconds = 0;
    return !ckd_add(&wall, wall, parts[SECOND]) && !ckd_mul(&microseconds, parts[MILLISECOND], 1000) &&
           date_of_reading(wall, microseconds, &node->zone, instant);
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Assembly *node = (Assembly *)self;
    bool is_null = false;
    for (int index = 0; index < OPTION_COUNT; index++) {
        if (!option_evaluate(&node->options[index], scope, &is_null, error)) {
            return FAIL_WITHIN(error, "$dateFromParts");
        }
    }
    if (is_null) {
        return result_null(result);
    }
    int64_t instant = 0;
    return check_year(node, error) && (assemble(node, &instant) || date_overflow("$dateFromParts", error)) &&
           result_date(scope, instant, result, error);
}

const Expression *date_from_parts_compile(Compiler *compiler, const Call *call, Error *error) {
    Assembly *node = COMPILER_NEW(compiler, Assembly, 1);
    bool week_date = !value_missing(value_field(call->spec, "isoWeekYear"));
    *node = (Assembly){.base = {evaluate}, .week_date = week_date, .parts = {[MONTH] = 1, [DAY] = 1}};
    Option *options = node->options;
    for (int index = 0; index < OPTION_COUNT; index++) {
        bool large = index == SECOND || index == MILLISECOND || index == YEAR;
        options[index] = (Option){.read = large ? date_read_whole : read_small, .into = &node->parts[index]};
    }
    options[TIMEZONE] = (Option){.read = date_read_zone, .into = &node->zone};
    const NamedArgument arguments[] = {
        {week_date ? "isoWeekYear" : "year", .required = true, .option = &options[YEAR]},
        {week_date ? "isoWeek" : "month", .option = &options[MONTH]},
        {week_date ? "isoDayOfWeek" : "day", .option = &options[DAY]},
        {"hour", .option = &options[HOUR]},
        {"minute", .option = &options[MINUTE]},
        {"second", .option = &options[SECOND]},
        {"millisecond", .option = &options[MILLISECOND]},
        {"timezone", .option = &options[TIMEZONE]},
        {},
    };
    if (!arguments_named(compiler, call, arguments, error)) {
        return nullptr;
    }
    if (!options[YEAR].computed && !check_year(node, error)) {
        error->kind = ERROR_USAGE;
        error->at = value_field(call->spec, options[YEAR].name).data;
        return nullptr;
    }
    return date_unless_null(compiler, &node->base, arguments,
                            (const Option *[]){&options[TIMEZONE], nullptr});
}
