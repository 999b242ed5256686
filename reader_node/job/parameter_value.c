#include "reader_node/job/parameter_value.h"

#include "reader_node/job/binding.h"
#include "reader_node/job/extended_json.h"
#include "reader_node/job/scalar.h"

const Vocabulary PARAMETER_TYPES = {
    "parameter type",
    WORD_LIST([PARAMETER_STRING] = "string", [PARAMETER_INT] = "int", [PARAMETER_DECIMAL] = "decimal",
              [PARAMETER_BOOL] = "bool", [PARAMETER_DATE] = "date")};

const char *parameter_type_example(ParameterType type) {
    static const char *const EXAMPLES[] = {[PARAMETER_STRING] = "TEXT",
                                           [PARAMETER_INT] = "15",
                                           [PARAMETER_DECIMAL] = "1.50",
                                           [PARAMETER_BOOL] = "true",
                                           [PARAMETER_DATE] = "2024-03-01"};
    return EXAMPLES[type];
}

static bool parse_bool(const char *text, bson_t *holder, Error *error) {
    g_autofree char *word = g_ascii_strdown(text, -1);
    bool truth = g_strv_contains(WORD_LIST("true", "yes", "on", "1"), word);
    if (!truth && !g_strv_contains(WORD_LIST("false", "no", "off", "0"), word)) {
        return FAIL(error, ERROR_USAGE, "`%.80s` is not a bool; write true or false", text);
    }
    return BSON_APPEND_BOOL(holder, HELD, truth);
}

static bool parse_finite_decimal(const char *text, bson_t *holder, Error *error) {
    return scalar_parse_decimal(text, holder, error) &&
           (strpbrk(text, "0123456789") || FAIL(error, ERROR_USAGE, "%s is not finite; write digits", text));
}

static bool hold_moment(ParameterValue *value, Moment moment) {
    value->wall_clock = moment.wall_clock;
    return BSON_APPEND_DATE_TIME(value->holder, HELD, moment.milliseconds);
}

static void reset(ParameterValue *value) {
    bson_destroy(value->holder);
    *value = (ParameterValue){.type = value->type, .holder = bson_new()};
}

bool parameter_value_parse(ParameterValue *value, const char *text, Error *error) {
    if (!g_utf8_validate(text, -1, nullptr)) {
        return FAIL(error, ERROR_USAGE,
                    "the value is not UTF-8 text; check the encoding of the script or terminal");
    }
    reset(value);
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    Moment moment = {};
    switch (value->type) {
    case PARAMETER_INT:
        return scalar_parse_integer(trimmed, value->holder, error);
    case PARAMETER_DECIMAL:
        return parse_finite_decimal(trimmed, value->holder, error);
    case PARAMETER_BOOL:
        return parse_bool(trimmed, value->holder, error);
    case PARAMETER_DATE:
        return moment_parse(trimmed, &moment, error) && hold_moment(value, moment);
    default:
        return BSON_APPEND_UTF8(value->holder, HELD, text);
    }
}

static bool read_wrapped_default(ParameterValue *value, const YamlNode *node, Error *error) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_auto(Bound) bound = {};
    if (!bind_node(node, &(Bindings){.zone = utc}, CONTEXT_DATA, &bound, error)) {
        return false;
    }
    const YamlNode *date = node_value(node, "$date");
    if (date && value->type == PARAMETER_DATE) {
        Moment typed = {};
        bool wall_clock = moment_parse(date->text->str, &typed, &(Error){}) && typed.wall_clock;
        reset(value);
        return hold_moment(value, (Moment){value_integer(bound.value), wall_clock});
    }
    if (value->type == PARAMETER_STRING) {
        return FAIL_NEAR(error, node->position, "this default is not text; declare the parameter's `type`");
    }
    g_autofree char *text = scalar_spell(bound.value, utc);
    return parameter_value_parse(value, text, error) || FAIL_LOCATED(error, node->position);
}

bool parameter_value_read_default(ParameterValue *value, const YamlNode *node, Error *error) {
    if (node_has_placeholder(node)) {
        return FAIL_NEAR(error, node->position,
                         "a default cannot hold a placeholder; write `$${` for a literal `${`");
    }
    if (extended_json_wrapper(node)) {
        return read_wrapped_default(value, node, error);
    }
    if (node->kind != NODE_SCALAR || node_is_null(node) || strlen(node->text->str) != node->text->len) {
        return FAIL_NEAR(error, node->position,
                         "a default must be one value, as in `default: %s`; \"\" is empty text",
                         parameter_type_example(value->type));
    }
    g_autoptr(bson_t) unescaped = bson_new();
    return (placeholder_fill(node->text, &(Bindings){}, CONTEXT_DATA, true, unescaped, error) &&
            parameter_value_parse(value, value_text(held_value(unescaped)), error)) ||
           FAIL_LOCATED(error, node->position);
}

// The equal decimal with the fewest digits. The layout is IEEE 754's: a sign, 14 bits of biased exponent
// and 113 of coefficient.
static bson_decimal128_t without_trailing_zeros(Value decimal) {
    typedef unsigned _BitInt(128) Coefficient;
    constexpr uint64_t SIGN = 1ULL << 63;
    constexpr unsigned EXPONENT_SHIFT = 49;
    constexpr uint64_t EXPONENT_BIAS = 6176;
    constexpr uint64_t MAX_EXPONENT = 6111 + EXPONENT_BIAS;
    uint64_t high = read_uint64(decimal.data + 8);
    uint64_t exponent = (high & ~SIGN) >> EXPONENT_SHIFT;
    Coefficient coefficient =
        (Coefficient)(high % (1ULL << EXPONENT_SHIFT)) << 64 | read_uint64(decimal.data);
    if (coefficient == 0) {
        return (bson_decimal128_t){.high = EXPONENT_BIAS << EXPONENT_SHIFT};
    }
    for (; coefficient % 10 == 0 && exponent < MAX_EXPONENT; exponent++) {
        coefficient /= 10;
    }
    return (bson_decimal128_t){.low = (uint64_t)coefficient,
                               .high = (high & SIGN) | exponent << EXPONENT_SHIFT |
                                       (uint64_t)(coefficient >> 64)};
}

void parameter_value_append(const ParameterValue *value, GTimeZone *zone, bool canonical, bson_t *document,
                            const char *name) {
    Value held = held_value(value->holder);
    if (value->type == PARAMETER_DATE) {
        BSON_APPEND_DATE_TIME(document, name,
                              moment_instant((Moment){value_integer(held), value->wall_clock}, zone));
    } else if (value->type == PARAMETER_DECIMAL && canonical) {
        bson_decimal128_t reduced = without_trailing_zeros(held);
        BSON_APPEND_DECIMAL128(document, name, &reduced);
    } else {
        value_append_to(document, name, held);
    }
}
