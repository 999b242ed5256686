#include "shared/pipeline/expression/expression.h"

#include "shared/pipeline/expression/forms.h"
#include "shared/value/civil.h"

const Operator OPERATORS[] = {
    {"$literal", literal_operator_compile, 0, "its argument as it is written, even `$5`"},
    {"$dateTrunc", date_trunc_compile, 0, "the start of the bin in which a date lies"},
    {"$dateToString", date_to_string_compile, 0, "a date as text"},
    {"$year", date_part_compile, PART_YEAR, "the year"},
    {"$month", date_part_compile, PART_MONTH, "the month, 1 to 12"},
    {"$dayOfMonth", date_part_compile, PART_DAY_OF_MONTH, "the day of the month, 1 to 31"},
    {"$hour", date_part_compile, PART_HOUR, "the hour, 0 to 23"},
    {"$minute", date_part_compile, PART_MINUTE, "the minute, 0 to 59"},
    {"$second", date_part_compile, PART_SECOND, "the second, 0 to 59"},
    {"$millisecond", date_part_compile, PART_MILLISECOND, "the millisecond, 0 to 999"},
    {"$dayOfYear", date_part_compile, PART_DAY_OF_YEAR, "the day of the year, 1 to 366"},
    {"$dayOfWeek", date_part_compile, PART_DAY_OF_WEEK, "1 for Sunday to 7 for Saturday"},
    {"$week", date_part_compile, PART_WEEK, "the week, 0 to 53; week 1 starts on the year's first Sunday"},
    {"$isoWeekYear", date_part_compile, PART_ISO_WEEK_YEAR, "the year of the ISO 8601 week, as a long"},
    {"$isoWeek", date_part_compile, PART_ISO_WEEK, "the ISO 8601 week, 1 to 53"},
    {"$isoDayOfWeek", date_part_compile, PART_ISO_DAY_OF_WEEK, "1 for Monday to 7 for Sunday"},
    {},
};

const char *expression_operator(Value spec) {
    Field first = {};
    return spec.type == BSON_TYPE_DOCUMENT && value_next_field(spec, &first) && first.name[0] == '$'
               ? first.name
               : nullptr;
}

static const Expression *operator_compile(Compiler *compiler, Value spec, Error *error) {
    Field call = {};
    value_next_field(spec, &call);
    Field extra = call;
    if (value_next_field(spec, &extra)) {
        error_set(error, ERROR_USAGE, extra.name,
                  "the operator `%s` must be alone in its object, but `%s` follows it", call.name,
                  extra.name);
        return nullptr;
    }
    const char *known[G_N_ELEMENTS(OPERATORS)] = {};
    for (size_t row = 0; OPERATORS[row].name; row++) {
        if (g_str_equal(call.name, OPERATORS[row].name)) {
            return OPERATORS[row].compile(compiler, &(Call){call.name, call.value, OPERATORS[row].variant},
                                          error);
        }
        known[row] = OPERATORS[row].name;
    }
    refuse_unknown("operator", call.name, known, call.name, error);
    return nullptr;
}

static CompileExpression *form_of(Value spec) {
    switch (spec.type) {
    case BSON_TYPE_DOCUMENT:
        return expression_operator(spec) ? operator_compile : object_compile;
    case BSON_TYPE_ARRAY:
        return array_compile;
    case BSON_TYPE_UTF8:
        return spec.data[4] == '$' ? field_path_compile : literal_compile;
    default:
        return literal_compile;
    }
}

const Expression *expression_compile(Compiler *compiler, Value spec, Error *error) {
    if (compiler->nesting == MAX_NESTING) {
        error_set(error, ERROR_USAGE, spec.data, "expressions may nest at most %d levels deep", MAX_NESTING);
        return nullptr;
    }
    compiler->nesting++;
    const Expression *expression = form_of(spec)(compiler, spec, error);
    compiler->nesting--;
    return expression;
}

bool expression_append_field(const Expression *expression, const Scope *scope, const char *name,
                             size_t name_length, Buffer *output, Error *error) {
    uint32_t taken = scope->scratch->taken;
    Value value;
    if (!expression->evaluate(expression, scope, &value, error) ||
        !scratch_admits(output->size + value.size, error)) {
        return false;
    }
    buffer_append_field(output, name, name_length, value);
    scratch_rewind(scope->scratch, taken);
    return true;
}
