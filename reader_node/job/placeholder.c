#include "reader_node/job/placeholder.h"

#include "reader_node/job/scalar.h"
#include "shared/base/spelling.h"

bool placeholder_syntax_in(const char *text) {
    return strstr(text, "${") != nullptr;
}

static bool starts_with_path(const char *inside, const char *path) {
    while (g_ascii_isspace(*inside)) {
        inside++;
    }
    if (!g_str_has_prefix(inside, path)) {
        return false;
    }
    char next = inside[strlen(path)];
    return next == '.' || next == '}' || g_ascii_isspace(next);
}

bool placeholder_under(const char *text, const char *path) {
    for (const char *opening = strstr(text, "${"); opening; opening = strstr(opening + 2, "${")) {
        if ((opening == text || opening[-1] != '$') && (!path || starts_with_path(opening + 2, path))) {
            return true;
        }
    }
    return false;
}

bool placeholder_in(const char *text) {
    return placeholder_under(text, nullptr);
}

static void collect_paths(Value document, const char *prefix, GPtrArray *paths) {
    FOR_EACH_FIELD (field, document) {
        g_autofree char *path = g_strconcat(prefix, *prefix ? "." : "", field.name, nullptr);
        if (field.value.type == BSON_TYPE_DOCUMENT) {
            collect_paths(field.value, path, paths);
        } else {
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
}

static bool refuse_path(const char *path, const Bindings *bindings, Error *error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    collect_paths(bindings->scopes, "", paths);
    g_ptr_array_add(paths, nullptr);
    g_autofree char *hint = paths->len > 1
                                ? spelling_hint(path, (const char *const *)paths->pdata)
                                : g_strdup("declare it under `params`, or write `$${` for a literal `${`");
    return FAIL(error, ERROR_USAGE, "unknown placeholder `${%.100s}`; %s", path, hint);
}

// Moves `cursor` from the `${` to past the `}`. nullptr if there is none.
static char *take_path(const char **cursor) {
    const char *start = *cursor + 2;
    const char *closing = strchr(start, '}');
    *cursor = closing ? closing + 1 : *cursor;
    return closing ? g_strstrip(g_strndup(start, (size_t)(closing - start))) : nullptr;
}

char *placeholder_next(const char **cursor) {
    for (const char *opening = strstr(*cursor, "${"); opening; opening = strstr(opening + 2, "${")) {
        if (opening == *cursor || opening[-1] != '$') {
            *cursor = opening;
            return take_path(cursor);
        }
    }
    return nullptr;
}

static Value find(Value scopes, const char *path) {
    const char *dot = strchr(path, '.');
    g_autofree char *scope = g_strndup(path, strcspn(path, "."));
    Value whole = dot ? value_field(value_field(scopes, scope), dot + 1) : (Value){};
    return value_missing(whole) ? value_at_path(scopes, path) : whole;
}

// What within the value the server might take for more than data, or nullptr.
static const char *find_operator(Value value) {
    if (value.type == BSON_TYPE_REGEX || value.type == BSON_TYPE_CODE || value.type == BSON_TYPE_CODEWSCOPE) {
        return value_type_name(value);
    }
    FOR_EACH_FIELD (field, value) {
        const char *found = *field.name == '$' ? field.name : find_operator(field.value);
        if (found) {
            return found;
        }
    }
    return nullptr;
}

// A script may give any value. A partition's bound is a stored one, and so may be a document too.
static bool check_is_data(const char *path, Value value, Context context, Error *error) {
    Field first = {};
    if (value.type == BSON_TYPE_DOCUMENT && value_next_field(value, &first) && *first.name == '$') {
        return FAIL(error, ERROR_USAGE,
                    "`${%.100s}` is a document that starts with `%.100s`, which a query would take for an "
                    "operator",
                    path, first.name);
    }
    bool harmless =
        context_is_expression(context) || g_strv_contains(WORD_LIST("partition.from", "partition.to"), path);
    const char *found = harmless ? nullptr : find_operator(value);
    return !found || FAIL(error, ERROR_USAGE,
                          "`${%.100s}` holds `%.100s`, which the server would take for more than data; "
                          "write the operator in the job file, with placeholders for its values",
                          path, found);
}

static bool look_up(const char **cursor, const Bindings *bindings, Context context, Value *value,
                    Error *error) {
    g_autofree char *path = take_path(cursor);
    if (!path) {
        return FAIL(error, ERROR_USAGE, "`${` is not closed; add `}`, or write `$${` for a literal `${`");
    }
    *value = find(bindings->scopes, path);
    if (value_missing(*value) || (value->type == BSON_TYPE_DOCUMENT && !strchr(path, '.'))) {
        return refuse_path(path, bindings, error);
    }
    return check_is_data(path, *value, context, error);
}

// All ASCII but letters and digits is escaped, which holds in a character class and with the option x too.
static void append_as_pattern(GString *result, const char *text) {
    for (; *text; text++) {
        if ((unsigned char)*text < 0x80 && !g_ascii_isalnum(*text)) {
            g_string_append_c(result, '\\');
        }
        g_string_append_c(result, *text);
    }
}

static bool check_context(const char *text, Context context, Error *error) {
    if (!placeholder_in(text)) {
        return true;
    }
    if (context_refusal(context)) {
        return FAIL(error, ERROR_USAGE, "%s", context_refusal(context));
    }
    if (context_is_expression(context) && g_regex_match_simple("^\\$\\$?[\\pL_]", text, 0, 0)) {
        return FAIL(
            error, ERROR_USAGE,
            "a placeholder is data, never part of a field path; if text is meant, put it in {$literal: ...}");
    }
    return true;
}

bool placeholder_fill(const GString *text, const Bindings *bindings, Context context, bool as_text,
                      bson_t *holder, Error *error) {
    if (!check_context(text->str, context, error)) {
        return false;
    }
    g_autoptr(GString) result = g_string_new("");
    const char *end = text->str + text->len;
    for (const char *cursor = text->str; cursor < end;) {
        if (strncmp(cursor, "$${", 3) == 0) {
            g_string_append(result, "${");
            cursor += 3;
            continue;
        }
        if (strncmp(cursor, "${", 2) != 0) {
            g_string_append_c(result, *cursor++);
            continue;
        }
        bool first = cursor == text->str;
        Value value = {};
        if (!look_up(&cursor, bindings, context, &value, error)) {
            return false;
        }
        if (first && cursor == end && !as_text && !context_is_pattern(context)) {
            value_append_to(holder, HELD, value);
            return true;
        }
        g_autofree char *spelt = scalar_spell(value, bindings->zone);
        if (context_is_pattern(context)) {
            append_as_pattern(result, spelt);
        } else {
            g_string_append(result, spelt);
        }
        if (result->len > MAX_DOCUMENT_BYTES) {
            return FAIL(error, ERROR_USAGE, "this text grows past 16 MiB; use fewer or shorter parameters");
        }
    }
    return bson_append_utf8(holder, HELD, -1, result->str, (int)result->len);
}
