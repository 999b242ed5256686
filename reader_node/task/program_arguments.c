#include "reader_node/task/program_arguments.h"

#include "reader_node/job/scalar.h"
#include "shared/value/number_text.h"

// nullptr for what has no one spelling. The caller frees it.
static char *spell_argument(Value value) {
    switch (value.type) {
    case BSON_TYPE_UTF8:
        return memchr(value.data + 4, 0, value.size - 5) ? nullptr : g_strdup(value_text(value));
    case BSON_TYPE_DOUBLE: {
        char text[NUMBER_TEXT_BYTES];
        return g_strndup(text, number_spell(value, text));
    }
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
    case BSON_TYPE_DECIMAL128:
    case BSON_TYPE_BOOL:
    case BSON_TYPE_DATE_TIME:
    case BSON_TYPE_OID: {
        g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
        return scalar_spell(value, utc);
    }
    default:
        return nullptr;
    }
}

GStrv program_arguments(Value task, Error *error) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    FOR_EACH_FIELD (entry, value_field(task, "exec")) {
        g_autofree char *text = spell_argument(entry.value);
        if (!text) {
            g_autofree char *excerpt = value_excerpt(entry.value);
            error_set(error, ERROR_USAGE, entry.name,
                      "%s cannot be a program's argument; give a number, a date, a bool, or text in quotes "
                      "with no NUL character",
                      excerpt);
            return nullptr;
        }
        g_strv_builder_add(arguments, text);
    }
    return g_strv_builder_end(arguments);
}
