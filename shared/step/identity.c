// The identity is stored, so its JSON is laid out here: libbson's relaxed form gives an int and a long the
// same text, and its canonical form is hard to read.
#include "shared/step/definition.h"

static void append_quoted(GString *text, const char *bytes, size_t length) {
    g_string_append_c(text, '"');
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_iscntrl(bytes[i])) {
            g_string_append_printf(text, "\\u%04x", (unsigned)bytes[i]);
            continue;
        }
        if (bytes[i] == '"' || bytes[i] == '\\') {
            g_string_append_c(text, '\\');
        }
        g_string_append_c(text, bytes[i]);
    }
    g_string_append_c(text, '"');
}

static void append_json(GString *text, Value value) {
    bool document = value.type == BSON_TYPE_DOCUMENT;
    if (document || value.type == BSON_TYPE_ARRAY) {
        const char *separator = "";
        g_string_append_c(text, document ? '{' : '[');
        FOR_EACH_FIELD (field, value) {
            g_string_append(text, separator);
            separator = ", ";
            if (document) {
                append_quoted(text, field.name, field.name_length);
                g_string_append(text, ": ");
            }
            append_json(text, field.value);
        }
        g_string_append_c(text, document ? '}' : ']');
    } else if (value_text(value)) {
        append_quoted(text, value_text(value), value.size - 5);
    } else if (value.type == BSON_TYPE_INT64) {
        g_string_append_printf(text, "{ \"$numberLong\" : \"%" PRId64 "\" }", value_integer(value));
    } else {
        g_autofree char *json = value_json(value);
        g_string_append(text, json);
    }
}

static char *spell(Value value, const char *if_missing) {
    if (value_missing(value)) {
        return g_strdup(if_missing);
    }
    GString *text = g_string_new("");
    append_json(text, value);
    return g_string_free(text, false);
}

static void append_bound(GString *text, const char *label, Value bound) {
    if (!value_missing(bound)) {
        g_string_append(text, label);
        append_json(text, bound);
    }
}

static char *spell_partitioning(const Partitioning *partitioning) {
    if (partitioning->by == SPLIT_NONE || partitioning->by == SPLIT_CUSTOM) {
        return g_strdup(split_name(partitioning->by));
    }
    GString *text = g_string_new("");
    append_quoted(text, partitioning->field, strlen(partitioning->field));
    g_string_append(text, " by ");
    if (partitioning->outer != SPLIT_NONE) {
        g_string_append_printf(text, "%s and ", split_name(partitioning->outer));
    }
    g_string_append(text, split_name(partitioning->by));
    if (partitioning->by == SPLIT_KEY) {
        g_string_append_printf(text, ", count %" PRId64, partitioning->count);
    }
    append_bound(text, ", from ", partitioning->from);
    append_bound(text, ", to ", partitioning->to);
    g_string_append_printf(text, ", timezone %s", partitioning->timezone ? partitioning->timezone : "UTC");
    return g_string_free(text, false);
}

// Consumes the settings.
static char *spell_file(const FileName *name, char *settings) {
    char *text = g_strdup_printf("%s as %s", name->path, settings);
    g_free(settings);
    return text;
}

bson_t *step_definition_identity(const StepDefinition *step) {
    g_autofree char *source = step_reads_files(step)
                                  ? spell_file(&step->input.name, file_input_describe(&step->input))
                                  : namespace_describe(&step->source);
    g_autofree char *filter = spell(step->filter, "{}");
    g_autofree char *partition = spell_partitioning(&step->partition);
    g_autofree char *pipeline = spell(step->process, "[]");
    g_autofree char *target = step_writes_file(step)
                                  ? spell_file(&step->output.name, file_output_describe(&step->output))
                                  : namespace_describe(&step->target);
    g_autofree char *key = g_strjoinv(", ", step->key);
    g_autofree char *scope = spell(step->scope, "all");
    return BCON_NEW("source", BCON_UTF8(source), "filter", BCON_UTF8(filter), "partition",
                    BCON_UTF8(partition), "pipeline", BCON_UTF8(pipeline), "target", BCON_UTF8(target),
                    "mode", BCON_UTF8(write_mode_name(step->mode)), "key", BCON_UTF8(key), "scope",
                    BCON_UTF8(scope));
}
