#include "reader_node/job/context.h"

#include <glib.h>

// The first row that fits counts; a row without a key fits any.
static const struct {
    Context outer;
    const char *key;
    Context inner;
} TRANSITIONS[] = {
    {CONTEXT_STEP, "name", CONTEXT_NAME},
    {CONTEXT_STEP, "read", CONTEXT_READ},
    {CONTEXT_STEP, "process", CONTEXT_STAGES},
    {CONTEXT_STEP, "partition", CONTEXT_PARTITION},
    {CONTEXT_STEP, "write", CONTEXT_WRITE},
    {CONTEXT_STEP, "task", CONTEXT_TASK},
    {CONTEXT_STEP, "pause", CONTEXT_TEXT},
    {CONTEXT_STEP, nullptr, CONTEXT_DATA},
    {CONTEXT_TASK, "exec", CONTEXT_TEXT},
    {CONTEXT_TASK, "command", CONTEXT_COMMAND},
    {CONTEXT_TASK, nullptr, CONTEXT_DATA},
    {CONTEXT_COMMAND, "documents", CONTEXT_DATA},
    {CONTEXT_COMMAND, "document", CONTEXT_DATA},
    {CONTEXT_COMMAND, "filter", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "query", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "q", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "validator", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "partialFilterExpression", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "arrayFilters", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "restrictSearchWithMatch", CONTEXT_QUERY},
    {CONTEXT_COMMAND, "let", CONTEXT_EXPRESSION},
    {CONTEXT_COMMAND, "startWith", CONTEXT_EXPRESSION},
    {CONTEXT_COMMAND, "projection", CONTEXT_EXPRESSION},
    {CONTEXT_COMMAND, "fields", CONTEXT_EXPRESSION},
    {CONTEXT_COMMAND, "pipeline", CONTEXT_SERVER_STAGES},
    {CONTEXT_COMMAND, "u", CONTEXT_UPDATE},
    {CONTEXT_COMMAND, "update", CONTEXT_UPDATE},
    {CONTEXT_COMMAND, "updateMods", CONTEXT_UPDATE},
    {CONTEXT_COMMAND, "whenMatched", CONTEXT_UPDATE},
    {CONTEXT_COMMAND, "map", CONTEXT_CODE},
    {CONTEXT_COMMAND, "reduce", CONTEXT_CODE},
    {CONTEXT_COMMAND, "finalize", CONTEXT_CODE},
    {CONTEXT_UPDATE, "$pull", CONTEXT_QUERY},
    {CONTEXT_UPDATE, nullptr, CONTEXT_DATA},
    {CONTEXT_SERVER_STAGES, "$limit", CONTEXT_DATA},
    {CONTEXT_SERVER_STAGES, "$skip", CONTEXT_DATA},
    {CONTEXT_SERVER_STAGES, "$sample", CONTEXT_DATA},
    {CONTEXT_SERVER_STAGES, "$sort", CONTEXT_DATA},
    {CONTEXT_SERVER_STAGES, "$out", CONTEXT_DATA},
    {CONTEXT_SERVER_STAGES, "$merge", CONTEXT_COMMAND},
    {CONTEXT_SERVER_STAGES, "$lookup", CONTEXT_COMMAND},
    {CONTEXT_SERVER_STAGES, "$graphLookup", CONTEXT_COMMAND},
    {CONTEXT_SERVER_STAGES, "$unionWith", CONTEXT_COMMAND},
    {CONTEXT_SERVER_STAGES, "$facet", CONTEXT_FACETS},
    {CONTEXT_SERVER_STAGES, "$unset", CONTEXT_FIELD_NAMES},
    {CONTEXT_SERVER_STAGES, "$match", CONTEXT_QUERY},
    {CONTEXT_SERVER_STAGES, nullptr, CONTEXT_EXPRESSION},
    {CONTEXT_FACETS, nullptr, CONTEXT_SERVER_STAGES},
    {CONTEXT_READ, "filter", CONTEXT_QUERY},
    {CONTEXT_READ, nullptr, CONTEXT_DATA},
    {CONTEXT_PARTITION, "timezone", CONTEXT_TEXT}, // YAML would read +0900 as a number
    {CONTEXT_PARTITION, nullptr, CONTEXT_DATA},
    {CONTEXT_WRITE, "scope", CONTEXT_QUERY},
    {CONTEXT_WRITE, nullptr, CONTEXT_DATA},
    {CONTEXT_QUERY, "$expr", CONTEXT_EXPRESSION},
    {CONTEXT_QUERY, "$regex", CONTEXT_PATTERN},
    {CONTEXT_QUERY, "$jsonSchema", CONTEXT_SCHEMA},
    {CONTEXT_SCHEMA, "pattern", CONTEXT_PATTERN},
    {CONTEXT_PATTERN, nullptr, CONTEXT_SCHEMA},
    {CONTEXT_STAGES, "$unset", CONTEXT_FIELD_NAMES},
    {CONTEXT_STAGES, "$match", CONTEXT_QUERY},
    {CONTEXT_STAGES, nullptr, CONTEXT_EXPRESSION},
    {CONTEXT_EXPRESSION, "$literal", CONTEXT_DATA},
    {CONTEXT_EXPRESSION, "$regexMatch", CONTEXT_REGEX_ARGUMENTS},
    {CONTEXT_EXPRESSION, "$regexFind", CONTEXT_REGEX_ARGUMENTS},
    {CONTEXT_EXPRESSION, "$regexFindAll", CONTEXT_REGEX_ARGUMENTS},
    {CONTEXT_REGEX_ARGUMENTS, "regex", CONTEXT_PATTERN_EXPRESSION},
    {CONTEXT_REGEX_ARGUMENTS, nullptr, CONTEXT_EXPRESSION},
    {CONTEXT_PATTERN_EXPRESSION, "$literal", CONTEXT_PATTERN},
};

static bool holds_code(const char *key) {
    static const char *const KEYS[] = {"$where", "$function", "$accumulator", "$code", nullptr};
    return g_strv_contains(KEYS, key);
}

// These may choose between patterns, but their operands never become part of one.
static bool gives_truth(const char *key) {
    static const char *const KEYS[] = {"$eq", "$ne",  "$gt", "$gte", "$lt",         "$lte",
                                       "$in", "$and", "$or", "$not", "$regexMatch", nullptr};
    return g_strv_contains(KEYS, key);
}

Context context_under(Context outer, const char *key) {
    if (holds_code(key)) {
        return CONTEXT_CODE;
    }
    if (outer == CONTEXT_PATTERN_EXPRESSION && gives_truth(key)) {
        outer = CONTEXT_EXPRESSION;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TRANSITIONS); i++) {
        if (TRANSITIONS[i].outer == outer && (!TRANSITIONS[i].key || g_str_equal(TRANSITIONS[i].key, key))) {
            return TRANSITIONS[i].inner;
        }
    }
    return outer;
}

Context context_of_list(Context outer) {
    return outer == CONTEXT_UPDATE ? CONTEXT_SERVER_STAGES : outer;
}

Context context_within_wrapper(Context outer, const char *wrapper_key) {
    if (context_refusal(outer)) {
        return outer;
    }
    // As in a JSON schema, the key `pattern` holds one.
    return g_str_equal(wrapper_key, "$regularExpression") ? CONTEXT_SCHEMA : CONTEXT_DATA;
}

bool context_is_text(Context context) {
    return context == CONTEXT_NAME || context == CONTEXT_TEXT;
}

bool context_is_expression(Context context) {
    return context == CONTEXT_EXPRESSION || context == CONTEXT_REGEX_ARGUMENTS ||
           context == CONTEXT_PATTERN_EXPRESSION;
}

bool context_is_pattern(Context context) {
    return context == CONTEXT_PATTERN || context == CONTEXT_PATTERN_EXPRESSION;
}

const char *context_refusal(Context context) {
    switch (context) {
    case CONTEXT_STEP:
    case CONTEXT_STAGES:
    case CONTEXT_SERVER_STAGES:
    case CONTEXT_FACETS:
        return "a placeholder is data, never a step or a stage; write that out, with placeholders for its "
               "values";
    case CONTEXT_NAME:
        return "a name cannot hold a placeholder; the parameters tell instances apart already";
    case CONTEXT_FIELD_NAMES:
        return "a placeholder is data, never a field's name; write the name out";
    case CONTEXT_CODE:
        return "a placeholder is data, never part of code; compare with it in a query or under $expr";
    default:
        return nullptr;
    }
}
