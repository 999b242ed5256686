// `$year`, `$month` and the like: `DATE`, `[DATE]` or `{date: DATE, timezone: ZONE}`.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/civil.h"

typedef struct {
    Expression base;
    const char *name;
    DatePart part;
    const Expression *date;
    Option timezone;
    Zone zone;
} Extraction;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Extraction *node = (Extraction *)self;
    Value date;
    if (!node->date->evaluate(node->date, scope, &date, error)) {
        return false;
    }
    bool is_null = argument_is_null(date);
    int64_t instant = 0;
    if ((!is_null && !date_read_instant(date, &instant, error)) ||
        !option_evaluate(&node->timezone, scope, &is_null, error)) {
        return FAIL_WITHIN(error, "%s", node->name);
    }
    if (is_null) {
        return result_null(result);
    }
    int64_t part =
        civil_part(node->part, instant, zone_span(&node->zone, floor_divide(instant, 1000)).offset);
    return node->part == PART_ISO_WEEK_YEAR ? result_long(scope, part, result, error)
                                            : result_int(scope, (int32_t)part, result, error);
}

const Expression *date_part_compile(Compiler *compiler, const Call *call, Error *error) {
    Extraction *node = COMPILER_NEW(compiler, Extraction, 1);
    *node = (Extraction){
        .base = {evaluate},
        .name = call->name,
        .part = (DatePart)call->variant,
        .timezone = {.read = date_read_zone, .into = &node->zone},
    };
    if (call->spec.type == BSON_TYPE_DOCUMENT && !expression_operator(call->spec)) {
        const NamedArgument arguments[] = {
            {"date", .required = true, .expression = &node->date},
            {"timezone", .option = &node->timezone},
            {},
        };
        return arguments_named(compiler, call, arguments, error) ? &node->base : nullptr;
    }
    Arguments only;
    if (!arguments_positional(compiler, call, 1, 1, &only, error)) {
        return nullptr;
    }
    node->date = only.items[0];
    return &node->base;
}
