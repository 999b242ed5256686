// `$dateToString`: a date as text, in a format with `%` specifiers.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/civil.h"

#include <inttypes.h>

typedef struct {
    const char *text; // may hold NULs
    size_t length;
} Format;

typedef struct {
    Expression base;
    const Expression *date;
    const Expression *on_null;
    Option format;
    Option timezone;
    Format pattern;
    Zone zone;
} Formatting;

// The specifiers that give a padded number, by their letter.
static const struct {
    DatePart part;
    size_t digits;
} NUMBERS[UINT8_MAX + 1] = {
    ['Y'] = {PART_YEAR, 4},
    ['m'] = {PART_MONTH, 2},
    ['d'] = {PART_DAY_OF_MONTH, 2},
    ['H'] = {PART_HOUR, 2},
    ['M'] = {PART_MINUTE, 2},
    ['S'] = {PART_SECOND, 2},
    ['L'] = {PART_MILLISECOND, 3},
    ['j'] = {PART_DAY_OF_YEAR, 3},
    ['w'] = {PART_DAY_OF_WEEK, 1},
    ['U'] = {PART_WEEK, 2},
    ['G'] = {PART_ISO_WEEK_YEAR, 4},
    ['V'] = {PART_ISO_WEEK, 2},
    ['u'] = {PART_ISO_DAY_OF_WEEK, 1},
};

static bool read_format(Value value, void *into, Error *error) {
    *(Format *)into = (Format){value_text(value), value.size - 5};
    return date_check_format(value, "YmdHMSLjwUGVubBzZ%", error);
}

static void append_number(Buffer *output, int64_t number, size_t least_digits) {
    char digits[20];
    size_t count = 0;
    for (; number > 0 || count < least_digits; number /= 10) {
        digits[sizeof digits - ++count] = (char)('0' + (number % 10));
    }
    buffer_append(output, digits + sizeof digits - count, count);
}

static void append_month(Buffer *output, int64_t month, bool abbreviated) {
    const char *name = MONTH_NAMES[month - 1];
    buffer_append(output, name, abbreviated ? 3 : strlen(name));
}

static void append_offset(Buffer *output, int32_t offset, bool in_minutes) {
    int32_t minutes = ABS(offset / 60);
    if (in_minutes) {
        buffer_append(output, "-", offset <= -60);
        append_number(output, minutes, 1);
    } else {
        buffer_append(output, offset < 0 ? "-" : "+", 1);
        append_number(output, minutes / 60, 2);
        append_number(output, minutes % 60, 2);
    }
}

static bool append_specifier(Buffer *output, uint8_t letter, int64_t instant, Zone *zone, Error *error) {
    int32_t offset = zone_span(zone, floor_divide(instant, 1000)).offset;
    if (NUMBERS[letter].digits > 0) {
        int64_t number = civil_part(NUMBERS[letter].part, instant, offset);
        if (number < 0 || number > 9999) {
            return FAIL(error, ERROR_ITEM, "`%%%c` takes the years 0 to 9999, not %" PRId64, letter, number);
        }
        append_number(output, number, NUMBERS[letter].digits);
    } else if (letter == 'b' || letter == 'B') {
        append_month(output, civil_part(PART_MONTH, instant, offset), letter == 'b');
    } else if (letter == 'z' || letter == 'Z') {
        // For these alone, the server rounds an instant before 1970 up to the second.
        append_offset(output, zone_span(zone, instant / 1000).offset, letter == 'Z');
    } else {
        buffer_append(output, "%", 1);
    }
    return true;
}

static bool append_date(Buffer *output, Format format, int64_t instant, Zone *zone, Error *error) {
    for (size_t index = 0; index < format.length; index++) {
        if (format.text[index] != '%') {
            buffer_append(output, &format.text[index], 1);
        } else if (!append_specifier(output, (uint8_t)format.text[++index], instant, zone, error) ||
                   !scratch_admits(output->size, error)) {
            return false;
        }
    }
    return true;
}

static Format default_format(const Zone *zone) {
    static const char ISO[] = "%Y-%m-%dT%H:%M:%S.%LZ";
    return (Format){ISO, strlen(ISO) - !zone_is_utc(zone)};
}

bool date_append_iso(Buffer *output, int64_t instant, Error *error) {
    Zone utc = {};
    return append_date(output, default_format(&utc), instant, &utc, error);
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Formatting *node = (Formatting *)self;
    Value date;
    if (!node->date->evaluate(node->date, scope, &date, error)) {
        return false;
    }
    bool is_null = false;
    if (!date_evaluate_both(&node->format, &node->timezone, scope, &is_null, error)) {
        return FAIL_WITHIN(error, "$dateToString");
    }
    if (argument_is_null(date) && node->on_null) {
        return node->on_null->evaluate(node->on_null, scope, result, error);
    }
    if (argument_is_null(date) || is_null) {
        return result_null(result);
    }
    Format format = node->pattern.text ? node->pattern : default_format(&node->zone);
    int64_t instant = 0;
    Buffer *output = result_open_string(scope, error);
    if (!output || !date_read_instant(date, &instant, error) ||
        !append_date(output, format, instant, &node->zone, error)) {
        return FAIL_WITHIN(error, "$dateToString");
    }
    *result = result_close_string(output);
    return true;
}

const Expression *date_to_string_compile(Compiler *compiler, const Call *call, Error *error) {
    Formatting *node = COMPILER_NEW(compiler, Formatting, 1);
    *node = (Formatting){
        .base = {evaluate},
        .format = {.read = read_format, .into = &node->pattern},
        .timezone = {.read = date_read_zone, .into = &node->zone},
    };
    const NamedArgument arguments[] = {
        {"date", .required = true, .expression = &node->date},
        {"format", .option = &node->format},
        {"timezone", .option = &node->timezone},
        {"onNull", .expression = &node->on_null},
        {},
    };
    return arguments_named(compiler, call, arguments, error) ? &node->base : nullptr;
}
