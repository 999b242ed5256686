#include "shared/pipeline/expression/arguments.h"

#include "shared/base/spelling.h"
#include "shared/value/number.h"

#include <bid_conf.h>
#include <bid_functions.h>

static bool check_count(const Call *call, uint32_t count, uint32_t least, uint32_t most, Error *error) {
    if (count >= least && count <= most) {
        return true;
    }
    uint32_t limit = count < least ? least : most;
    const char *side = count < least ? "at least" : "at most";
    return FAIL_AT(error, call->name, "`%s` takes %s %u argument%s, not %u", call->name,
                   least == most ? "exactly" : side, limit, limit == 1 ? "" : "s", count);
}

bool arguments_positional(Compiler *compiler, const Call *call, uint32_t least, uint32_t most,
                          Arguments *arguments, Error *error) {
    bool listed = call->spec.type == BSON_TYPE_ARRAY;
    uint32_t count = listed ? count_fields(call->spec) : 1;
    if (!check_count(call, count, least, most, error)) {
        return false;
    }
    *arguments = (Arguments){COMPILER_NEW(compiler, const Expression *, count), count};
    Field element = {};
    for (uint32_t index = 0; index < count; index++) {
        Value spec = listed && value_next_field(call->spec, &element) ? element.value : call->spec;
        arguments->items[index] = expression_compile(compiler, spec, error);
        if (!arguments->items[index]) {
            return false;
        }
    }
    return true;
}

static const NamedArgument *find_argument(const Call *call, const NamedArgument *arguments, const char *name,
                                          Error *error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; arguments->name; arguments++) {
        if (g_str_equal(name, arguments->name)) {
            return arguments;
        }
        g_ptr_array_add(known, (char *)arguments->name);
    }
    g_ptr_array_add(known, nullptr);
    g_autofree char *hint = spelling_hint(name, (const char *const *)known->pdata);
    error_set(error, ERROR_USAGE, name, "`%s` has no argument `%s`; %s", call->name, name, hint);
    return nullptr;
}

static bool read_option(const Option *option, Value value, Error *error) {
    return option->read(value, option->into, error) || FAIL_WITHIN(error, "`%s`", option->name);
}

static bool compile_named(Compiler *compiler, const Call *call, const NamedArgument *argument, Value spec,
                          Error *error) {
    if (!argument->expression && !argument->option) {
        return true;
    }
    const Expression *expression = expression_compile(compiler, spec, error);
    if (!expression) {
        return false;
    }
    if (!argument->option) {
        *argument->expression = expression;
        return true;
    }
    argument->option->name = argument->name;
    Value constant;
    if (!expression_constant(expression, &constant) || argument_is_null(constant)) {
        argument->option->computed = expression;
        return true;
    }
    if (read_option(argument->option, constant, error)) {
        return true;
    }
    error->kind = ERROR_USAGE;
    error->at = spec.data;
    return FAIL_WITHIN(error, "%s", call->name);
}

bool arguments_named(Compiler *compiler, const Call *call, const NamedArgument *arguments, Error *error) {
    if (call->spec.type != BSON_TYPE_DOCUMENT) {
        return FAIL_AT(error, call->name, "`%s` takes an object of named arguments, not %s", call->name,
                       value_type_name(call->spec));
    }
    FOR_EACH_FIELD (field, call->spec) {
        if (value_field(call->spec, field.name).data != field.value.data) {
            return FAIL_AT(error, field.name, "the argument `%s` is given twice", field.name);
        }
        const NamedArgument *argument = find_argument(call, arguments, field.name, error);
        if (!argument || ((argument->expression || argument->option) &&
                          !compile_named(compiler, call, argument, field.value, error))) {
            return false;
        }
    }
    for (; arguments->name; arguments++) {
        if (arguments->required && value_missing(value_field(call->spec, arguments->name))) {
            return FAIL_AT(error, call->name, "`%s` needs the argument `%s`", call->name, arguments->name);
        }
    }
    return true;
}

bool option_evaluate(const Option *option, const Scope *scope, bool *is_null, Error *error) {
    if (!option->computed || *is_null) {
        return true;
    }
    Value value;
    if (!option->computed->evaluate(option->computed, scope, &value, error)) {
        return false;
    }
    *is_null = argument_is_null(value);
    return *is_null || read_option(option, value, error);
}

const char *argument_word(Value value, Error *error) {
    const char *text = value_text(value);
    if (!text) {
        error_set(error, ERROR_ITEM, nullptr, "expected a string, not %s", value_type_name(value));
    } else if (strlen(text) != value.size - 5) {
        error_set(error, ERROR_ITEM, nullptr, "a NUL character follows `%.80s`", text);
        return nullptr;
    }
    return text;
}

bool argument_whole_number(Value value, int64_t *number, Error *error) {
    if (value.type == BSON_TYPE_DECIMAL128) {
        BID_UINT128 decimal = {{read_uint64(value.data), read_uint64(value.data + 8)}};
        *number = bid128_to_int64_int(decimal, &(_IDEC_flags){});
    } else {
        *number = value_integer(value);
    }
    Value whole = {(const uint8_t *)&(int64_t){GINT64_TO_LE(*number)}, 8, BSON_TYPE_INT64};
    if (value_is_number(value) && number_compare(value, whole) == 0) {
        return true;
    }
    g_autofree char *excerpt = value_excerpt(value);
    return FAIL(error, ERROR_ITEM, "expected a whole number of at most 64 bits, not %s", excerpt);
}
