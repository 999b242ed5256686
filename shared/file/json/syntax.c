#include "shared/file/json/syntax.h"

static const char *const FIRST_NAMES[] = {
    [WRAPPER_OID] = "$oid",
    [WRAPPER_DATE] = "$date",
    [WRAPPER_LONG] = "$numberLong",
    [WRAPPER_DECIMAL] = "$numberDecimal",
    [WRAPPER_INT] = "$numberInt",
    [WRAPPER_DOUBLE] = "$numberDouble",
    [WRAPPER_BINARY] = "$binary",
    [WRAPPER_UUID] = "$uuid",
    [WRAPPER_TIMESTAMP] = "$timestamp",
    [WRAPPER_REGEX] = "$regularExpression",
    [WRAPPER_CODE] = "$code",
    [WRAPPER_SYMBOL] = "$symbol",
    [WRAPPER_POINTER] = "$dbPointer",
    [WRAPPER_MIN_KEY] = "$minKey",
    [WRAPPER_MAX_KEY] = "$maxKey",
    [WRAPPER_UNDEFINED] = "$undefined",
};

static bool has_text(Value document, const char *name) {
    return value_field(document, name).type == BSON_TYPE_UTF8;
}

// `$type` is also an operator, which a stored query may hold: only the whole pair is a value.
static Wrapper wrapper_of_pair(Value document) {
    Field field = {};
    int count = 0;
    while (count < 3 && value_next_field(document, &field)) {
        count++;
    }
    if (count != 2) {
        return WRAPPER_NONE;
    }
    if (has_text(document, "$type") && has_text(document, "$binary")) {
        return WRAPPER_BINARY;
    }
    bool scoped = value_field(document, "$scope").type == BSON_TYPE_DOCUMENT && has_text(document, "$code");
    return scoped ? WRAPPER_CODE : WRAPPER_NONE;
}

Wrapper json_wrapper_of(Value document) {
    if (!json_may_be_wrapper(document)) {
        return WRAPPER_NONE;
    }
    const char *name = (const char *)document.data + 5;
    for (Wrapper wrapper = WRAPPER_OID; wrapper < G_N_ELEMENTS(FIRST_NAMES); wrapper++) {
        if (name[1] == FIRST_NAMES[wrapper][1] && strcmp(name, FIRST_NAMES[wrapper]) == 0) {
            return wrapper;
        }
    }
    return wrapper_of_pair(document);
}

const char *json_skip_wide(const char *text, const char *end) {
    const char *run_end = text;
    while (run_end < end && (signed char)*run_end < 0) {
        run_end++;
    }
    g_utf8_validate_len(text, (size_t)(run_end - text), &run_end);
    return run_end;
}
