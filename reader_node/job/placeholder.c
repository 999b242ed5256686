#include "reader_node/job/placeholder.h"

#include "reader_node/job/scalar.h"
#include "shared/base/spelling.h"

static const char *const PLANNED_SCOPES[] = {"job", "step", "steps", nullptr};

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
    g_autofree char *scope = g_strndup(path, strcspn(path, "."));
    if (g_strv_contains(PLANNED_SCOPES, scope)) {
        return FAIL(
            error, ERROR_USAGE,
            "`${%.100s}` is not supported by this release; only `${params.NAME}` and `${partition.NAME}` are",
            path);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    collect_paths(bindings->scopes, "", paths);
    g_ptr_array_add(paths, nullptr);
    g_autofree char *hint = paths->len > 1
                                ? spelling_hint(path, (const char *const *)paths->pdata)
                                : g_strdup("declare it under `params`, or write `$${` for a literal `${`");
    return FAIL(error, ERROR_USAGE, "unknown placeholder `${%.100s}`; %s", path, hint);
}

// Moves `cursor` from the `${` to past the `}`.
static bool look_up(const char **cursor, const Bindings *bindings, Value *value, Error *error) {
    const char *closing = strchr(*cursor, '}');
    if (!closing) {
        return FAIL(error, ERROR_USAGE, "`${` is not closed; add `}`, or write `$${` for a literal `${`");
    }
    g_autofree char *path = g_strstrip(g_strndup(*cursor + 2, (size_t)(closing - *cursor - 2)));
    *cursor = closing + 1;
    *value = value_at_path(bindings->scopes, path);
    bool document = value->type == BSON_TYPE_DOCUMENT;
    if (value_missing(*value) || (document && !strchr(path, '.'))) {
        return refuse_path(path, bindings, error);
    }
    // A partition's bound is a stored value, and so may be a document.
    Field first = {};
    return !document || !value_next_field(*value, &first) || *first.name != '$' ||
           FAIL(error, ERROR_USAGE,
                "`${%.100s}` is a document that starts with `%.100s`, which a query would take for an "
                "operator",
                path, first.name);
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
        if (!look_up(&cursor, bindings, &value, error)) {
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
