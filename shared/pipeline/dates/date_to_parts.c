// `$dateToParts`: a date as an object of its numbers.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/civil.h"
#include "shared/value/number.h"

typedef struct {
    Expression base;
    const Expression *date;
    Option timezone;
    Option iso8601;
    Zone zone;
    bool week_date;
} Splitting;

typedef struct {
    const char *name;
    DatePart part;
} NamedPart;

static const NamedPart CALENDAR_DATE[] = {
    {"year", PART_YEAR}, {"month", PART_MONTH}, {"day", PART_DAY_OF_MONTH}, {}};
static const NamedPart WEEK_DATE[] = {{"isoWeekYear", PART_ISO_WEEK_YEAR},
                                      {"isoWeek", PART_ISO_WEEK},
                                      {"isoDayOfWeek", PART_ISO_DAY_OF_WEEK},
                                      {}};
static const NamedPart TIME[] = {{"hour", PART_HOUR},
                                 {"minute", PART_MINUTE},
                                 {"second", PART_SECOND},
                                 {"millisecond", PART_MILLISECOND},
                                 {}};

static bool read_flag(Value value, void *into, Error *error) {
    *(bool *)into = value_integer(value) != 0;
    return value.type == BSON_TYPE_BOOL ||
           FAIL(error, ERROR_ITEM, "expected true or false, not %s", value_type_name(value));
}

static void append_parts(Buffer *output, const NamedPart *parts, int64_t instant, int32_t offset) {
    for (; parts->name; parts++) {
        Number number = number_of_whole(civil_part(parts->part, instant, offset));
        buffer_append_field(output, parts->name, strlen(parts->name), number_value(&number));
    }
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Splitting *node = (Splitting *)self;
    Value date;
    if (!node->date->evaluate(node->date, scope, &date, error)) {
        return false;
    }
    bool is_null = false;
    if (!option_evaluate(&node->timezone, scope, &is_null, error) ||
        !option_evaluate(&node->iso8601, scope, &is_null, error)) {
        return FAIL_WITHIN(error, "$dateToParts");
    }
    if (is_null || argument_is_null(date)) {
        return result_null(result);
    }
    int64_t instant = 0;
    Buffer *output = scratch_take(scope->scratch, error);
    if (!output || !date_read_instant(date, &instant, error)) {
        return FAIL_WITHIN(error, "$dateToParts");
    }
    int32_t offset = zone_span(&node->zone, floor_divide(instant, 1000)).offset;
    size_t start = buffer_open_document(output);
    append_parts(output, node->week_date ? WEEK_DATE : CALENDAR_DATE, instant, offset);
    append_parts(output, TIME, instant, offset);
    *result = buffer_close_document(output, start);
    return true;
}

const Expression *date_to_parts_compile(Compiler *compiler, const Call *call, Error *error) {
    Splitting *node = COMPILER_NEW(compiler, Splitting, 1);
    *node = (Splitting){
        .base = {evaluate},
        .timezone = {.read = date_read_zone, .into = &node->zone},
        .iso8601 = {.read = read_flag, .into = &node->week_date},
    };
    const NamedArgument arguments[] = {
        {"date", .required = true, .expression = &node->date},
        {"timezone", .option = &node->timezone},
        {"iso8601", .option = &node->iso8601},
        {},
    };
    return arguments_named(compiler, call, arguments, error) ? &node->base : nullptr;
}
