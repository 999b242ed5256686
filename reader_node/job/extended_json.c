#include "reader_node/job/extended_json.h"

#include "reader_node/job/scalar.h"
#include "shared/value/calendar.h"

static bool parse_int(const char *text, bson_t *holder, Error *error) {
    return scalar_parse_integer(text, holder, error) &&
           (held_value(holder).type == BSON_TYPE_INT32 ||
            FAIL(error, ERROR_USAGE, "%s does not fit in 32 bits; use $numberLong", text));
}

static bool parse_long(const char *text, bson_t *holder, Error *error) {
    g_autoptr(bson_t) sized = bson_new();
    return scalar_parse_integer(text, sized, error) &&
           BSON_APPEND_INT64(holder, HELD, value_integer(held_value(sized)));
}

static bool parse_object_id(const char *text, bson_t *holder, Error *error) {
    if (!bson_oid_is_valid(text, strlen(text))) {
        return FAIL(error, ERROR_USAGE, "`%.80s` is not an ObjectId; write 24 hexadecimal digits", text);
    }
    bson_oid_t id;
    bson_oid_init_from_string(&id, text);
    return BSON_APPEND_OID(holder, HELD, &id);
}

static const Wrapper WRAPPERS[] = {
    {"$date", "2024-03-01", nullptr, true},
    {"$numberInt", "15", parse_int, true},
    {"$numberLong", "15", parse_long, true},
    {"$numberDouble", "1.5", scalar_parse_double, true},
    {"$numberDecimal", "1.50", scalar_parse_decimal, true},
    {"$oid", "65e1a0c0f1d2c3b4a5968778", parse_object_id, true},
    {"$binary", "{base64: AQID, subType: \"00\"}", nullptr, true},
    {"$uuid", "3b241101-e2bb-4255-8caf-4136c566a962", nullptr, true},
    {"$regularExpression", "{pattern: ^a, options: i}", nullptr, true},
    {"$timestamp", "{t: 1709251200, i: 1}", nullptr, false},
    {"$minKey", "1", nullptr, false},
    {"$maxKey", "1", nullptr, false},
    {"$undefined", "true", nullptr, false},
    {"$symbol", "text", nullptr, true},
    {"$code", "text", nullptr, true},
    {"$dbPointer", "{$ref: bank.ledger, $id: {$oid: 65e1a0c0f1d2c3b4a5968778}}", nullptr, true},
};

static const Wrapper *find_wrapper(const char *key) {
    for (size_t i = 0; *key == '$' && i < G_N_ELEMENTS(WRAPPERS); i++) {
        if (g_str_equal(WRAPPERS[i].key, key)) {
            return &WRAPPERS[i];
        }
    }
    return nullptr;
}

const Wrapper *extended_json_wrapper(const YamlNode *node) {
    const Wrapper *wrapper = nullptr;
    for (size_t i = 0; !wrapper && i < node->keys->len; i++) {
        wrapper = find_wrapper(node_key_at(node, i)->text->str);
    }
    return wrapper;
}

static bool refuse_shape(const Wrapper *wrapper, Error *error) {
    return FAIL(error, ERROR_USAGE, "this is not a valid %s; write it as in {%s: %s}", wrapper->key,
                wrapper->key, wrapper->example);
}

// A number counts milliseconds, unless it has the eight digits of 20240301.
static bool parse_date(const char *text, GTimeZone *zone, bson_t *holder, Error *error) {
    Moment moment = {};
    bool counted = strlen(text) != 8 &&
                   g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &moment.milliseconds, nullptr);
    return (counted || moment_parse(text, &moment, error)) &&
           BSON_APPEND_DATE_TIME(holder, HELD, moment_instant(moment, zone));
}

static bool part_matches(Value content, const char *name, const char *pattern) {
    const char *text = value_text(value_field(content, name));
    return !text || g_regex_match_simple(pattern, text, 0, 0);
}

// libbson cuts these parts to fit, without a word.
static bool parts_fit(Value content) {
    return value_integer(value_field(content, "t")) <= UINT32_MAX &&
           value_integer(value_field(content, "i")) <= UINT32_MAX &&
           part_matches(content, "subType", "^[[:xdigit:]]{1,2}\\z") &&
           part_matches(content, "options", "^[ilmsux]*\\z");
}

static bool unwrap_with_libbson(const Wrapper *wrapper, Value document, bson_t *holder, Error *error) {
    g_autofree char *inner = value_json(document);
    g_autofree char *json = g_strdup_printf("{\"%s\": %s}", HELD, inner);
    g_autoptr(bson_t) parsed = bson_new_from_json((const uint8_t *)json, -1, nullptr);
    if (!parsed || value_missing(held_value(parsed)) || held_value(parsed).type == BSON_TYPE_DOCUMENT ||
        !parts_fit(value_field(document, wrapper->key))) {
        return refuse_shape(wrapper, error);
    }
    return bson_concat(holder, parsed);
}

bool extended_json_unwrap(const Wrapper *wrapper, Value document, GTimeZone *zone, bson_t *holder,
                          Error *error) {
    const char *key = wrapper->key;
    FOR_EACH_FIELD (field, document) {
        if (!g_str_equal(field.name, key)) {
            return FAIL(error, ERROR_USAGE, "`%.100s` cannot stand beside %s; write it as in {%s: %s}",
                        field.name, key, key, wrapper->example);
        }
    }
    Value content = value_field(document, key);
    const char *text = value_text(content);
    if (wrapper->parse) {
        return text ? wrapper->parse(text, holder, error) : refuse_shape(wrapper, error);
    }
    if (!g_str_equal(key, "$date")) {
        return unwrap_with_libbson(wrapper, document, holder, error);
    }
    if (content.type == BSON_TYPE_INT64) {
        return BSON_APPEND_DATE_TIME(holder, HELD, value_integer(content));
    }
    return text ? parse_date(text, zone, holder, error) : refuse_shape(wrapper, error);
}
