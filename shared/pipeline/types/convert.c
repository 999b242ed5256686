// `$convert`, and its shorthands such as `$toInt`.
#include "shared/base/spelling.h"
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/types/cast.h"
#include "shared/pipeline/types/types.h"
#include "shared/value/number.h"

#include <inttypes.h>

typedef struct {
    Expression base;
    const char *name;
    bool shorthand;
    const Expression *input;
    const Expression *on_null;
    const Expression *on_error;
    Option to;
    bson_type_t target;
} Conversion;

static Cast *const CASTS[UINT8_MAX + 1] = {
    [BSON_TYPE_BOOL] = cast_to_bool,          [BSON_TYPE_INT32] = cast_to_int,
    [BSON_TYPE_INT64] = cast_to_long,         [BSON_TYPE_DOUBLE] = cast_to_double,
    [BSON_TYPE_DECIMAL128] = cast_to_decimal, [BSON_TYPE_DATE_TIME] = cast_to_date,
    [BSON_TYPE_OID] = cast_to_object_id,      [BSON_TYPE_UTF8] = cast_to_text,
    [BSON_TYPE_BINARY] = cast_to_uuid,
};

static const char *type_name(bson_type_t type) {
    return value_type_name((Value){.type = type});
}

// The server's number for minKey is -1.
static bool is_type_number(int64_t number) {
    return (number >= -1 && number <= BSON_TYPE_DECIMAL128) || number == BSON_TYPE_MAXKEY;
}

static bool read_type_name(const char *word, bson_type_t *type, Error *error) {
    const char *known[BSON_TYPE_DECIMAL128 + 4] = {};
    size_t count = 0;
    for (int number = -1; number <= BSON_TYPE_MAXKEY; number++) {
        if (!is_type_number(number)) {
            continue;
        }
        *type = (uint8_t)number;
        known[count++] = type_name(*type);
        if (g_str_equal(word, type_name(*type))) {
            return true;
        }
    }
    g_autofree char *hint = spelling_hint(word, known);
    return FAIL(error, ERROR_ITEM, "`%.80s` is not a type; %s", word, hint);
}

static bool read_type(Value value, bson_type_t *type, Error *error) {
    if (value.type == BSON_TYPE_DOCUMENT) {
        return FAIL(error, ERROR_ITEM, "an object is not supported; give a type's name or number");
    }
    if (!value_is_number(value)) {
        const char *word = argument_word(value, error);
        return word && read_type_name(word, type, error);
    }
    int64_t number = 0;
    if (!argument_whole_number(value, &number, error)) {
        return false;
    }
    *type = (uint8_t)number;
    return is_type_number(number) || FAIL(error, ERROR_ITEM, "no type has the number %" PRId64, number);
}

static bool read_target(Value value, void *into, Error *error) {
    bson_type_t *type = into;
    if (!read_type(value, type, error)) {
        return false;
    }
    return (*type != BSON_TYPE_BINARY && *type != BSON_TYPE_ARRAY && *type != BSON_TYPE_DOCUMENT) ||
           FAIL(error, ERROR_ITEM, "converting to %s is not supported", type_name(*type));
}

static bool explain(const Conversion *node, Value input, Verdict verdict, Error *error) {
    g_autofree char *excerpt = value_excerpt(input);
    const char *target = node->target == BSON_TYPE_BINARY ? "a UUID" : type_name(node->target);
    if (verdict == VERDICT_REFUSED) {
        return FAIL(error, ERROR_ITEM, "cannot convert the %s %s to %s", value_type_name(input), excerpt,
                    target);
    }
    if (input.type != BSON_TYPE_UTF8) {
        return FAIL(error, ERROR_ITEM, "converting %s to %s is not supported", value_type_name(input),
                    target);
    }
    return FAIL(error, ERROR_ITEM, "cannot tell what the server makes of %s; %s", excerpt,
                node->target == BSON_TYPE_DATE_TIME
                    ? "use `$dateFromString` with a `format` for text that is not ISO 8601"
                    : "its exponent has too many digits");
}

// It fails only with errors that `onError` does not cover.
static bool convert(const Conversion *node, Value input, const Scope *scope, Value *result, Verdict *verdict,
                    Error *error) {
    bool to_text = node->target == BSON_TYPE_UTF8;
    if (to_text && input.type == BSON_TYPE_BINARY && !node->shorthand) {
        return FAIL(error, ERROR_ITEM, "only `$toString` converts binData to string");
    }
    Buffer *output = to_text ? result_open_string(scope, error) : scratch_take(scope->scratch, error);
    if (!output) {
        return false;
    }
    if (!to_text || input.type != BSON_TYPE_DATE_TIME) {
        *verdict = CASTS[node->target](input, output);
    } else if (!date_append_iso(output, value_integer(input), error)) {
        return false;
    }
    *result =
        to_text ? result_close_string(output) : (Value){output->data, (uint32_t)output->size, node->target};
    return scratch_admits(output->size, error);
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Conversion *node = (const Conversion *)self;
    bool target_is_null = false;
    Value input;
    if (!option_evaluate(&node->to, scope, &target_is_null, error)) {
        return FAIL_WITHIN(error, "%s", node->name);
    }
    if (!node->input->evaluate(node->input, scope, &input, error)) {
        return false;
    }
    if (argument_is_null(input) && node->on_null) {
        return node->on_null->evaluate(node->on_null, scope, result, error);
    }
    if (argument_is_null(input) || target_is_null) {
        return result_null(result);
    }
    Verdict verdict = taken_if(CASTS[node->target] != nullptr);
    *result = input;
    if (verdict == VERDICT_TAKEN && (input.type != node->target || input.type == BSON_TYPE_BINARY) &&
        !convert(node, input, scope, result, &verdict, error)) {
        return FAIL_WITHIN(error, "%s", node->name);
    }
    if (verdict == VERDICT_REFUSED && node->on_error) {
        return node->on_error->evaluate(node->on_error, scope, result, error);
    }
    return verdict == VERDICT_TAKEN || explain(node, input, verdict, error) ||
           FAIL_WITHIN(error, "%s", node->name);
}

const Expression *convert_compile(Compiler *compiler, const Call *call, Error *error) {
    Conversion *node = COMPILER_NEW(compiler, Conversion, 1);
    *node = (Conversion){
        .base = {evaluate}, .name = call->name, .to = {.read = read_target, .into = &node->target}};
    const NamedArgument arguments[] = {
        {"input", .required = true, .expression = &node->input},
        {"to", .required = true, .option = &node->to},
        {"onNull", .expression = &node->on_null},
        {"onError", .expression = &node->on_error},
        {},
    };
    return arguments_named(compiler, call, arguments, error) ? &node->base : nullptr;
}

const Expression *convert_shorthand_compile(Compiler *compiler, const Call *call, Error *error) {
    Arguments only;
    if (!arguments_positional(compiler, call, 1, 1, &only, error)) {
        return nullptr;
    }
    Conversion *node = COMPILER_NEW(compiler, Conversion, 1);
    *node = (Conversion){
        .base = {evaluate},
        .name = call->name,
        .shorthand = true,
        .input = only.items[0],
        .target = (bson_type_t)call->variant,
    };
    return &node->base;
}
