#include "tests/support/testing.h"

bson_t *json(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
    bson_error_t error;
    bson_t *document = bson_new_from_json((const uint8_t *)text, -1, &error);
    if (!document) {
        g_error("bad JSON in a test: %s: %s", error.message, text);
    }
    return document;
}

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part)) {
        fail_msg("expected \"%s\" in: %s", part, text ? text : "(nothing)");
    }
}
