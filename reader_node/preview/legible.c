#include "reader_node/preview/legible.h"

constexpr long BRIEF_CHARACTERS = 80;

char *legible(Value value) {
    g_autofree char *json = value_json(value);
    bool is_wrapped = value.type == BSON_TYPE_DECIMAL128 || value.type == BSON_TYPE_DATE_TIME ||
                      value.type == BSON_TYPE_OID || value.type == BSON_TYPE_DOUBLE;
    // { "$oid" : "..." }. A date outside ISO 8601's years has a further level, and keeps both.
    g_auto(GStrv) parts = g_strsplit(is_wrapped ? json : "", "\"", 0);
    return g_strv_length(parts) == 5 ? g_strdup(parts[3]) : g_steal_pointer(&json);
}

char *legible_cut(const char *text, size_t start) {
    const char *rest = text + start;
    bool is_long = g_utf8_strlen(rest, -1) > BRIEF_CHARACTERS;
    g_autofree char *kept = g_utf8_substring(rest, 0, is_long ? BRIEF_CHARACTERS : -1);
    return g_strconcat(start > 0 ? "..." : "", kept, is_long ? "..." : "", nullptr);
}

char *legible_briefly(Value value) {
    g_autofree char *text = legible(value);
    return legible_cut(text, 0);
}
