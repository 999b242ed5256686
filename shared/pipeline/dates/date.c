#include "shared/pipeline/dates/date.h"

#include "shared/base/spelling.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/time_unit.h"

bool date_instant(Value value, int64_t *milliseconds) {
    switch (value.type) {
    case BSON_TYPE_DATE_TIME:
        *milliseconds = (int64_t)read_uint64(value.data);
        return true;
    case BSON_TYPE_TIMESTAMP:
        *milliseconds = (int64_t)read_uint32(value.data + 4) * 1000;
        return true;
    case BSON_TYPE_OID:
        // The server reads these seconds with a sign.
        *milliseconds = (int64_t)(int32_t)GUINT32_SWAP_LE_BE(read_uint32(value.data)) * 1000;
        return true;
    default:
        return false;
    }
}

bool date_read_instant(Value value, int64_t *milliseconds, Error *error) {
    return date_instant(value, milliseconds) ||
           FAIL(error, ERROR_ITEM, "expected a date, a timestamp or an ObjectId, not %s",
                value_type_name(value));
}

bool date_read_whole(Value value, void *into, Error *error) {
    return argument_whole_number(value, into, error);
}

bool date_read_zone(Value value, void *into, Error *error) {
    const char *text = argument_word(value, error);
    return text && zone_parse(text, into, error);
}

static bool refuse_word(const char *word, const char *what, const char *const *known, Error *error) {
    g_autofree char *hint = spelling_hint(word, known);
    return FAIL(error, ERROR_ITEM, "`%.80s` is not %s; %s", word, what, hint);
}

bool date_read_unit(Value value, void *into, Error *error) {
    static const char *const UNITS[] = {
        [UNIT_MILLISECOND] = "millisecond",
        [UNIT_SECOND] = "second",
        [UNIT_MINUTE] = "minute",
        [UNIT_HOUR] = "hour",
        [UNIT_DAY] = "day",
        [UNIT_WEEK] = "week",
        [UNIT_MONTH] = "month",
        [UNIT_QUARTER] = "quarter",
        [UNIT_YEAR] = "year",
        nullptr,
    };
    const char *word = argument_word(value, error);
    if (!word) {
        return false;
    }
    for (TimeUnit unit = 0; UNITS[unit]; unit++) {
        if (g_str_equal(word, UNITS[unit])) {
            *(TimeUnit *)into = unit;
            return true;
        }
    }
    return refuse_word(word, "a unit of time", UNITS, error);
}

bool date_read_week_start(Value value, void *into, Error *error) {
    static const char *const DAYS[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", nullptr};
    const char *word = argument_word(value, error);
    if (!word) {
        return false;
    }
    size_t compared = strlen(word) == 3 ? 3 : SIZE_MAX;
    for (int day = 0; DAYS[day]; day++) {
        if (g_ascii_strncasecmp(word, DAYS[day], compared) == 0) {
            *(int *)into = day;
            return true;
        }
    }
    return refuse_word(word, "a day of the week", DAYS, error);
}

bool date_check_format(Value value, const char *specifiers, Error *error) {
    const char *text = value_text(value);
    if (!text) {
        return FAIL(error, ERROR_ITEM, "expected a string, not %s", value_type_name(value));
    }
    size_t length = value.size - 5;
    for (size_t index = 0; index < length; index++) {
        if (text[index] != '%') {
            continue;
        }
        char letter = text[++index];
        if (!g_ascii_isgraph(letter)) {
            return FAIL(error, ERROR_ITEM,
                        "a `%%` has no specifier after it; write `%%%%` for the sign itself");
        }
        if (!strchr(specifiers, letter)) {
            return FAIL(error, ERROR_ITEM, "`%%%c` is not a format specifier", letter);
        }
    }
    return true;
}

bool date_evaluate_both(const Option *format, const Option *timezone, const Scope *scope, bool *is_null,
                        Error *error) {
    bool zone_is_null = false;
    bool evaluated = option_evaluate(format, scope, is_null, error) &&
                     option_evaluate(timezone, scope, &zone_is_null, error);
    *is_null |= zone_is_null;
    return evaluated;
}

const Expression *date_unless_null(Compiler *compiler, const Expression *node, const NamedArgument *arguments,
                                   const Option *const *options) {
    Value constant;
    bool any_varies = false;
    for (; arguments->name; arguments++) {
        const Expression *argument = arguments->option ? arguments->option->computed : *arguments->expression;
        any_varies |= argument && !expression_constant(argument, &constant);
    }
    for (; any_varies && *options; options++) {
        // The only constant that an option leaves to be computed is a null.
        if ((*options)->computed && expression_constant((*options)->computed, &constant)) {
            return literal_compile(compiler, null_value(), &(Error){});
        }
    }
    return node;
}

bool date_overflow(const char *name, Error *error) {
    return FAIL(error, ERROR_ITEM, "%s: the result does not fit in the range of dates", name);
}
