// `$dateFromString`: a date from text, in ISO 8601 or in a format with `%` specifiers.
#include "shared/pipeline/dates/date.h"
#include "shared/pipeline/expression/result.h"
#include "shared/value/date_text.h"

typedef struct {
    Expression base;
    const Expression *text;
    const Expression *on_null;
    const Expression *on_error;
    Option format;
    Option timezone;
    const char *pattern;
    Zone zone;
} Parsing;

static bool read_format(Value value, void *into, Error *error) {
    *(const char **)into = value_text(value);
    return date_check_format(value, DATE_PARSING_SPECIFIERS, error);
}

static bool explain(const Parsing *node, Value text, Verdict verdict, Error *error) {
    g_autofree char *excerpt = value_excerpt(text);
    if (verdict == VERDICT_UNKNOWN) {
        return FAIL(error, ERROR_ITEM, "$dateFromString: cannot tell what the server makes of %s; %s",
                    excerpt,
                    node->pattern
                        ? "a zone must be `Z`, `UTC`, `GMT` or like `+09:00`, and `%j` must precede the time"
                        : "give a `format` for text that is not ISO 8601");
    }
    if (text.type != BSON_TYPE_UTF8) {
        return FAIL(error, ERROR_ITEM, "$dateFromString: expected a string, not %s", value_type_name(text));
    }
    return FAIL(error, ERROR_ITEM, "$dateFromString: %s is not a date%s%.80s%s", excerpt,
                node->pattern ? " of the form " : "", node->pattern ? node->pattern : "",
                zone_is_utc(&node->zone) ? "" : ", or has a zone although `timezone` is given");
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Parsing *node = (Parsing *)self;
    Value text;
    bool is_null = false;
    if (!node->text->evaluate(node->text, scope, &text, error)) {
        return false;
    }
    if (!date_evaluate_both(&node->format, &node->timezone, scope, &is_null, error)) {
        return FAIL_WITHIN(error, "$dateFromString");
    }
    if (argument_is_null(text)) {
        return node->on_null ? node->on_null->evaluate(node->on_null, scope, result, error)
                             : result_null(result);
    }
    int64_t instant = 0;
    Verdict verdict = VERDICT_REFUSED;
    if (text.type == BSON_TYPE_UTF8) {
        if (is_null) {
            return result_null(result);
        }
        verdict = node->pattern ? date_from_format(value_text(text), node->pattern, &node->zone, &instant)
                                : date_from_iso(value_text(text), text.size - 5, &node->zone, &instant);
    }
    if (verdict == VERDICT_REFUSED && node->on_error) {
        return node->on_error->evaluate(node->on_error, scope, result, error);
    }
    return verdict == VERDICT_TAKEN ? result_date(scope, instant, result, error)
                                    : explain(node, text, verdict, error);
}

const Expression *date_from_string_compile(Compiler *compiler, const Call *call, Error *error) {
    Parsing *node = COMPILER_NEW(compiler, Parsing, 1);
    *node = (Parsing){
        .base = {evaluate},
        .format = {.read = read_format, .into = (void *)&node->pattern},
        .timezone = {.read = date_read_zone, .into = &node->zone},
    };
    const NamedArgument arguments[] = {
        {"dateString", .required = true, .expression = &node->text},
        {"format", .option = &node->format},
        {"timezone", .option = &node->timezone},
        {"onNull", .expression = &node->on_null},
        {"onError", .expression = &node->on_error},
        {},
    };
    return arguments_named(compiler, call, arguments, error) ? &node->base : nullptr;
}
