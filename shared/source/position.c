#include "shared/source/position.h"

static const Value MIN_KEY = {(const uint8_t *)"", 0, BSON_TYPE_MINKEY};

Value position_value(const char *field, Value item) {
    Value value = value_at_path(item, field ? field : "_id");
    return value_missing(value) || (field && value.type == BSON_TYPE_UNDEFINED) ? null_value() : value;
}

bson_t *position_at(const char *field, Value value) {
    bson_t *position = bson_new();
    value_append_to(position, field ? "value" : "id", value);
    return position;
}

bson_t *position_of(const char *field, Value item) {
    bson_t *position = position_at(field, position_value(field, item));
    if (field) {
        value_append_to(position, "id", value_field(item, "_id"));
    }
    return position;
}

bson_t *filter_both(bson_t *one, bson_t *other) {
    if (bson_empty(one) || bson_empty(other)) {
        bson_t *kept = bson_empty(one) ? other : one;
        bson_destroy(kept == one ? other : one);
        return kept;
    }
    bson_t *both = BCON_NEW("$and", "[", BCON_DOCUMENT(one), BCON_DOCUMENT(other), "]");
    bson_destroy(one);
    bson_destroy(other);
    return both;
}

static const char *comparison(Edge edge, bool is_lower) {
    if (is_lower) {
        return edge.inclusive ? "$gte" : "$gt";
    }
    return edge.inclusive ? "$lte" : "$lt";
}

// A plain {$gt: value} would match values of one type only.
static bson_t *across_types(const char *field, Edge edge, bool is_lower) {
    if (value_missing(edge.value)) {
        return bson_new();
    }
    // To $expr, a missing field lies between MinKey and null.
    if (edge.value.type == BSON_TYPE_NULL && edge.inclusive == is_lower) {
        edge = (Edge){MIN_KEY, !is_lower};
    }
    g_autofree char *path = g_strconcat("$", field, nullptr);
    g_autoptr(bson_t) literal = bson_new();
    value_append_to(literal, "$literal", edge.value);
    return BCON_NEW("$expr", "{", comparison(edge, is_lower), "[", BCON_UTF8(path), BCON_DOCUMENT(literal),
                    "]", "}");
}

// Between two values of such a type lies no value that a plain comparison would miss.
static bool is_plain(Value value) {
    return value.type == BSON_TYPE_DATE_TIME || value.type == BSON_TYPE_OID || value.type == BSON_TYPE_UTF8 ||
           value.type == BSON_TYPE_INT32 || value.type == BSON_TYPE_INT64;
}

bson_t *filter_between(const char *field, Edge lower, Edge upper) {
    field = field ? field : "_id";
    if (lower.value.type != upper.value.type || !is_plain(lower.value)) {
        return filter_both(across_types(field, lower, true), across_types(field, upper, false));
    }
    // The index alone answers this, while the server checks an $expr on each document again.
    g_autoptr(bson_t) bounds = bson_new();
    value_append_to(bounds, comparison(lower, true), lower.value);
    value_append_to(bounds, comparison(upper, false), upper.value);
    return BCON_NEW(field, BCON_DOCUMENT(bounds));
}

bson_t *filter_of_id_range(Range range) {
    return filter_between(nullptr, (Edge){value_field(range.from, "id"), true},
                          (Edge){value_field(range.to, "id"), false});
}

static bson_t *compared(const char *field, const char *comparison, Value value, bool negated) {
    g_autoptr(bson_t) condition = bson_new();
    value_append_to(condition, comparison, value);
    return negated ? BCON_NEW(field, "{", "$not", BCON_DOCUMENT(condition), "}")
                   : BCON_NEW(field, BCON_DOCUMENT(condition));
}

bson_t *filter_of_type(const char *field, Value value) {
    g_autoptr(bson_t) below = compared(field, "$lt", value, false);
    g_autoptr(bson_t) rest = compared(field, "$gte", value, false);
    return BCON_NEW("$or", "[", BCON_DOCUMENT(below), BCON_DOCUMENT(rest), "]");
}

// A $nor would read every document.
bson_t *filter_of_other_types(const char *field, Value value) {
    return filter_both(compared(field, "$lt", value, true), compared(field, "$gte", value, true));
}
