#include "shared/pipeline/path.h"

bool path_starts_in_db_ref(const char *path) {
    static const char *const DB_REF_FIELDS[] = {"$ref", "$id", "$db", nullptr};
    g_autofree char *first = g_strndup(path, strcspn(path, "."));
    return g_strv_contains(DB_REF_FIELDS, first);
}

static bool check_part(const char *part, const char *path, const void *at, Error *error) {
    if (!*part) {
        return FAIL_AT(error, at, "the path `%s` has an empty field name", path);
    }
    if (*part == '$' && !path_starts_in_db_ref(part)) {
        return FAIL_AT(error, at, "the field name `%s` may not start with `$`", part);
    }
    return true;
}

const char *const *path_split(Compiler *compiler, const char *path, const void *at, Error *error) {
    if (!*path) {
        error_set(error, ERROR_USAGE, at, "a field name may not be empty");
        return nullptr;
    }
    const char *const *parts =
        compiler_own(compiler, g_strsplit(path, ".", MAX_NESTING + 1), (GDestroyNotify)g_strfreev);
    for (int index = 0; parts[index]; index++) {
        if (index == MAX_NESTING) {
            error_set(error, ERROR_USAGE, at, "a path may have at most %d parts", MAX_NESTING);
            return nullptr;
        }
        if (!check_part(parts[index], path, at, error)) {
            return nullptr;
        }
    }
    return parts;
}

const char *path_text(Value string, Error *error) {
    const char *text = value_text(string);
    if (!text) {
        error_set(error, ERROR_USAGE, string.data, "a path must be a string, not %s",
                  value_type_name(string));
    } else if (strlen(text) != string.size - 5) {
        error_set(error, ERROR_USAGE, string.data, "the path `%s` may not hold a NUL character", text);
        return nullptr;
    }
    return text;
}

bool path_check_name(const Field *field, Error *error) {
    if (strchr(field->name, '.')) {
        return FAIL_AT(error, field->name,
                       "the field name `%s` may not hold a dot here; nest the objects instead", field->name);
    }
    return check_part(field->name, field->name, field->name, error);
}
