#include "shared/step/columns.h"

#include "shared/step/keys.h"

constexpr guint MAX_NAME_PARTS = 50;

static const Vocabulary TYPES = {
    "column type", WORD_LIST([COLUMN_STRING] = "string", [COLUMN_INT] = "int", [COLUMN_LONG] = "long",
                             [COLUMN_DOUBLE] = "double", [COLUMN_DECIMAL] = "decimal", [COLUMN_BOOL] = "bool",
                             [COLUMN_DATE] = "date", [COLUMN_OBJECT_ID] = "objectId")};

bool column_type_read(Value word, ColumnType *type, Error *error) {
    g_autofree char *text = value_text(word) ? g_strdup(value_text(word)) : value_excerpt(word);
    size_t index = 0;
    bool found = vocabulary_find(&TYPES, text, word.data, &index, error);
    *type = (ColumnType)index;
    return found;
}

char *column_name_tidy(const char *name) {
    GString *tidy = g_string_new(nullptr);
    bool spaced = false;
    for (; *name; name = g_utf8_next_char(name)) {
        gunichar character = g_utf8_get_char(name);
        if (g_unichar_isspace(character)) {
            spaced = tidy->len > 0;
        } else if (character != 0xFEFF && character != 0x200B) { // these two have no width
            g_string_append(tidy, spaced ? " " : "");
            g_string_append_unichar(tidy, character);
            spaced = false;
        }
    }
    return g_string_free(tidy, false);
}

char *column_name_key(const char *name) {
    g_autofree char *tidy = column_name_tidy(name);
    g_autofree char *folded = g_utf8_casefold(tidy, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_DEFAULT);
}

static bool check_path(const char *name, Error *error) {
    if (strlen(name) > MAX_COLUMN_NAME_BYTES) {
        return FAIL(error, ERROR_PERMANENT, "a column's name is longer than %zu bytes",
                    MAX_COLUMN_NAME_BYTES);
    }
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    return g_strv_length(parts) <= MAX_NAME_PARTS ||
           FAIL(error, ERROR_PERMANENT, "a column's name has more than %u dotted parts", MAX_NAME_PARTS);
}

bool column_names_check(const char *const *names, Error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *name = names; *name; name++) {
        if (!check_path(*name, error)) {
            return false;
        }
        if (**name && !g_hash_table_add(seen, (char *)*name)) {
            return FAIL(error, ERROR_PERMANENT, "two columns are named `%.100s`", *name);
        }
    }
    for (const char *const *name = names; *name; name++) {
        for (const char *dot = strchr(*name, '.'); dot && column_name_nests(*name);
             dot = strchr(dot + 1, '.')) {
            g_autofree char *parent = g_strndup(*name, (size_t)(dot - *name));
            if (g_hash_table_contains(seen, parent)) {
                return FAIL(error, ERROR_PERMANENT,
                            "the column `%.100s` would lie within the column `%.100s`", *name, parent);
            }
        }
    }
    return true;
}

bool column_name_nests(const char *name) {
    return strchr(name, '.') && *name != '.' && !g_str_has_suffix(name, ".") && !strstr(name, "..") &&
           !strstr(name, ". ") && !strstr(name, " .");
}

bool date_format_check(const char *format, const void *at, Error *error) {
    if (strlen(format) > MAX_DATE_FORMAT_BYTES) {
        return FAIL_AT(error, at, "`date_format` is longer than %zu bytes", MAX_DATE_FORMAT_BYTES);
    }
    char letters[MAX_DATE_FORMAT_BYTES] = {};
    size_t count = 0;
    for (const char *sign = strchr(format, '%'); sign; sign = strchr(sign + 2, '%')) {
        // The server's `%j` counts from 0, so it would put everyone else's dates a day late.
        if (!sign[1] || !strchr("YymbBdGVuHIpMSLzZ%", sign[1])) {
            return FAIL_AT(error, at,
                           "`date_format` has a `%%` with no known letter; the usual ones are %%Y, %%m, %%b, "
                           "%%d, %%H, %%M, %%S, %%L and %%z");
        }
        letters[count++] = sign[1];
    }
    if (!strchr(letters, 'I') != !strchr(letters, 'p') || (strchr(letters, 'I') && strpbrk(letters, "zZ"))) {
        return FAIL_AT(error, at,
                       "in `date_format`, a 12-hour clock needs both %%I and %%p, and no %%z or %%Z");
    }
    if (strstr(format, "%y%")) {
        return FAIL_AT(error, at, "in `date_format`, %%y must come last or before a separator");
    }
    return strchr(letters, 'G') ||
           (strpbrk(letters, "Yy") && strpbrk(letters, "mbB") && strchr(letters, 'd')) ||
           FAIL_AT(error, at,
                   "`date_format` must name the year, the month and the day, as in \"%%d/%%m/%%Y\" for "
                   "31/12/2024 or \"%%m/%%d/%%Y %%H:%%M\" for 12/31/2024 23:59");
}
