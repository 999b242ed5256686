#include "shared/file/csv/mentions.h"

#include "shared/step/keys.h"

constexpr int MAX_DEPTH = 100;

typedef struct {
    GHashTable *present; // the columns, and what the stages so far have added
    GHashTable *columns; // their names by key
    Error *error;
} Fields;

static bool check_path(const Fields *fields, const char *path) {
    if (!path || !g_utf8_validate(path, -1, nullptr) || g_hash_table_contains(fields->present, path)) {
        return true;
    }
    g_autofree char *key = column_name_key(path);
    const char *column = g_hash_table_lookup(fields->columns, key);
    return !column ||
           FAIL(fields->error, ERROR_PERMANENT,
                "the step reads the field `%.100s`, but the column is named `%.100s`; spell it alike, "
                "or put `%.100s` in `types`, which gives the column that name",
                path, column, path);
}

// One path, or a list of them.
static bool check_paths(const Fields *fields, Value paths) {
    FOR_EACH_FIELD (entry, paths) {
        if (!check_path(fields, value_text(entry.value))) {
            return false;
        }
    }
    return check_path(fields, value_text(paths));
}

static bool check_expression(const Fields *fields, Value expression, int depth) {
    const char *text = value_text(expression);
    if (text) {
        bool rooted = g_str_has_prefix(text, "$$ROOT.") || g_str_has_prefix(text, "$$CURRENT.");
        return *text != '$' || check_path(fields, rooted ? strchr(text, '.') + 1 : text + 1);
    }
    FOR_EACH_FIELD (part, expression) {
        if (depth < MAX_DEPTH && !g_str_equal(part.name, "$literal") &&
            !check_expression(fields, part.value, depth + 1)) {
            return false;
        }
    }
    return true;
}

// The keys of a query, or of `$sort`.
static bool check_query(const Fields *fields, Value query, int depth) {
    FOR_EACH_FIELD (part, query) {
        bool valid = true;
        if (g_str_equal(part.name, "$expr")) {
            valid = check_expression(fields, part.value, depth);
        } else if (*part.name == '$' || query.type == BSON_TYPE_ARRAY) {
            valid = depth >= MAX_DEPTH || check_query(fields, part.value, depth + 1);
        } else {
            valid = check_path(fields, part.name);
        }
        if (!valid) {
            return false;
        }
    }
    return true;
}

static void add_field(const Fields *fields, const char *name) {
    if (name) {
        g_hash_table_add(fields->present, g_strdup(name));
    }
}

// Only the plain ways, `doc.name` and `doc["name"]`.
static bool check_script(const Fields *fields, Value script) {
    const char *source = value_text(script) ? value_text(script) : value_text(value_field(script, "source"));
    g_autoptr(GRegex) use =
        g_regex_new("\\bdoc(?|\\.(\\w++)|\\[[\"']([^\"'\\n]++)[\"']\\])(\\s*=(?!=))?", 0, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    g_regex_match(use, source && g_utf8_validate(source, -1, nullptr) ? source : "", 0, &match);
    g_autofree char *pending = nullptr;
    int line_end = 0;
    for (; g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        bool assigned = g_match_info_get_match_count(match) > 2;
        int start = 0;
        g_match_info_fetch_pos(match, 0, &start, nullptr);
        // What is assigned counts from the next line on, since `doc.a = doc.a + 1` reads it first.
        if (start > line_end) {
            add_field(fields, pending);
        }
        if (assigned) {
            add_field(fields, pending);
            g_free(pending);
            pending = g_steal_pointer(&name);
            line_end = start + (int)strcspn(g_match_info_get_string(match) + start, "\n;");
        } else if (!check_path(fields, name)) {
            return false;
        }
    }
    return true;
}

static bool check_shaping(const Fields *fields, Field stage) {
    bool projects = g_str_equal(stage.name, "$project");
    FOR_EACH_FIELD (part, stage.value) {
        bool picked = projects && (part.value.type == BSON_TYPE_BOOL || value_is_number(part.value));
        if (picked ? !check_path(fields, part.name) : !check_expression(fields, part.value, 0)) {
            return false;
        }
    }
    FOR_EACH_FIELD (part, stage.value) {
        add_field(fields, part.name);
    }
    return true;
}

static bool check_lookup(const Fields *fields, Value lookup) {
    bool valid = check_paths(fields, value_field(lookup, "localField")) &&
                 check_expression(fields, value_field(lookup, "let"), 0);
    add_field(fields, value_text(value_field(lookup, "as")));
    return valid;
}

// `*reshapes` is set by a stage after which the columns no longer tell what the documents have.
static bool check_stage(const Fields *fields, Field stage, bool *reshapes) {
    if (g_strv_contains(WORD_LIST("$match", "$sort"), stage.name)) {
        return check_query(fields, stage.value, 0);
    }
    if (g_strv_contains(WORD_LIST("$set", "$addFields", "$project"), stage.name)) {
        return check_shaping(fields, stage);
    }
    if (g_str_equal(stage.name, "$unset")) {
        return check_paths(fields, stage.value);
    }
    if (g_str_equal(stage.name, "$lookup")) {
        return check_lookup(fields, stage.value);
    }
    *reshapes = !g_str_equal(stage.name, "$unwind");
    if (*stage.name == '$') {
        return check_expression(fields, stage.value, 0);
    }
    return check_script(fields, stage.value);
}

bool mentions_check(Value step, const Layout *layout, Error *error) {
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    Fields fields = {present, columns, error};
    for (size_t i = 0; i < layout->count; i++) {
        add_field(&fields, layout->columns[i].name);
        g_hash_table_insert(columns, column_name_key(layout->columns[i].name),
                            (char *)layout->columns[i].name);
    }
    FOR_EACH_FIELD (entry, value_field(step, "process")) {
        Field stage = {};
        bool reshapes = false;
        if (value_next_field(entry.value, &stage) && !check_stage(&fields, stage, &reshapes)) {
            return false;
        }
        if (reshapes) {
            return true;
        }
    }
    return check_paths(&fields, value_at_path(step, "write.key")) &&
           check_paths(&fields, value_at_path(step, "write.fields"));
}
