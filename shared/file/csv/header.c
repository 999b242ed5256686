#include "shared/file/csv/header.h"

#include "shared/base/spelling.h"
#include "shared/file/csv/dates.h"

// A type in mongoimport's header, as in `age.int32()`.
typedef struct {
    const char *opening;
    ColumnType type;
    bool known; // else its cells cannot be read as mongoimport reads them
} Suffix;

static const Suffix SUFFIXES[] = {
    {".string(", COLUMN_STRING, true},     {".int32(", COLUMN_INT, true},
    {".int64(", COLUMN_LONG, true},        {".double(", COLUMN_DOUBLE, true},
    {".decimal(", COLUMN_DECIMAL, true},   {".boolean(", COLUMN_BOOL, true},
    {".date(", COLUMN_DATE, true},         {".date_go(", COLUMN_DATE, true},
    {".auto(", COLUMN_AUTO, true},         {".date_ms(", COLUMN_DATE, false},
    {".date_oracle(", COLUMN_DATE, false}, {".binary(", COLUMN_STRING, false},
};

// Cuts the suffix, if there is one, off the name. The argument is what it has in brackets.
static const Suffix *take_suffix(char *name, const char **argument) {
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES) && g_str_has_suffix(name, ")"); i++) {
        char *found = g_strrstr(name, SUFFIXES[i].opening);
        if (found && found > name) {
            name[strlen(name) - 1] = 0;
            *found = 0;
            *argument = found + strlen(SUFFIXES[i].opening);
            return &SUFFIXES[i];
        }
    }
    return nullptr;
}

// The cell is valid UTF-8.
static char *cell_name(Cell cell, Dialect dialect) {
    g_autofree char *text = g_malloc0(cell.text.size + 1);
    cell_unquote(cell, dialect, text);
    return column_name_tidy(text);
}

bool header_has_types(const Row *row, Dialect dialect, Value types) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < MIN(row->count, row->room); i++) {
        if (row->cells[i].text.size <= MAX_COLUMN_NAME_BYTES && span_is_utf8(row->cells[i].text)) {
            g_autofree char *name = cell_name(row->cells[i], dialect);
            take_suffix(name, &(const char *){nullptr});
            g_hash_table_add(keys, column_name_key(name));
        }
    }
    FOR_EACH_FIELD (entry, types) {
        g_autofree char *key = column_name_key(entry.name);
        if (!g_hash_table_contains(keys, key)) {
            return false;
        }
    }
    return true;
}

// A date whose layout cannot be followed, or another such type, is left undeclared but `*unknown`.
static Column read_column(const char *given, Span heading, GStringChunk *texts, bool *unknown) {
    char *name = g_string_chunk_insert(texts, given);
    Column column = {.name = name,
                     .heading = g_string_chunk_insert_len(texts, heading.data, (gssize)heading.size)};
    const char *argument = "";
    const Suffix *suffix = take_suffix(name, &argument);
    if (suffix) {
        g_autofree char *format =
            suffix->known && suffix->type == COLUMN_DATE ? csv_format_of_go_layout(argument) : nullptr;
        column.date_format = format ? g_string_chunk_insert(texts, format) : nullptr;
        column.type = suffix->type;
        *unknown = !suffix->known || (suffix->type == COLUMN_DATE && !format);
        column.declared = !*unknown;
    }
    if (g_ascii_strcasecmp(name, "_id") == 0) {
        column.name = "_id";
    }
    return column;
}

static const char **list_names(const Layout *layout) {
    const char **names = g_new0(const char *, layout->count + 1);
    for (size_t i = 0; i < layout->count; i++) {
        names[i] = layout->columns[i].name;
    }
    return names;
}

static bool report_absent(const Layout *layout, const char *name, Error *error) {
    g_autofree const char **names = list_names(layout);
    g_autofree char *hint = spelling_hint(name, names);
    return FAIL(
        error, ERROR_PERMANENT,
        "`types` names the column `%.100s`, which the header lacks (%.600s); correct the name, or set "
        "`columns`, `delimiter` or `skip_lines` if this is not the header",
        name, hint);
}

// A column with just that name comes first, so that `a` and `A` can both be typed.
static bool apply_types(Value types, Layout *layout, Error *error) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) typed = g_hash_table_new(nullptr, nullptr);
    for (Column *column = layout->columns; column < layout->columns + layout->count; column++) {
        char *key = column_name_key(column->name);
        g_hash_table_insert(by_name, (char *)column->name, column);
        g_hash_table_insert(by_key, key, g_hash_table_contains(by_key, key) ? nullptr : column);
    }
    FOR_EACH_FIELD (entry, types) {
        g_autofree char *key = column_name_key(entry.name);
        Column *column = g_hash_table_lookup(by_name, entry.name);
        column = column ? column : g_hash_table_lookup(by_key, key);
        if (!column && !g_hash_table_contains(by_key, key)) {
            return report_absent(layout, entry.name, error);
        }
        if (!column || !g_hash_table_add(typed, column)) {
            return FAIL(
                error, ERROR_PERMANENT,
                "`%.100s` in `types` does not match one column of its own; spell it just as the header does",
                entry.name);
        }
        column->name = entry.name;
        column->declared = column_type_read(entry.value, &column->type, error);
    }
    return true;
}

static bool finish_columns(const FileInput *input, Layout *layout, const bool *unknown, Error *error) {
    for (size_t i = 0; i < layout->count; i++) {
        Column *column = &layout->columns[i];
        if (unknown[i] && !column->declared) {
            return FAIL(error, ERROR_PERMANENT,
                        "the type in the header's `%.100s` cannot be read; give `%.100s` a type in `types`, "
                        "and a date a `date_format`",
                        column->heading, column->name);
        }
        if (column->type == COLUMN_DATE && !column->date_format) {
            column->date_format = input->date_format;
        }
        layout->has_id |= g_str_equal(column->name, "_id") ||
                          (g_str_has_prefix(column->name, "_id.") && column_name_nests(column->name));
    }
    return true;
}

static bool check_names(const Layout *layout, Error *error) {
    g_autofree const char **names = list_names(layout);
    Error cause = {};
    return column_names_check(names, &cause) ||
           FAIL(error, ERROR_PERMANENT,
                "%s; correct the header, or name all columns in `columns: [...]`, with `skip_lines` to pass "
                "over a header if the file has one",
                cause.message);
}

bool header_read(const FileInput *input, const Row *row, Layout *layout, GStringChunk *texts, Error *error) {
    g_autofree bool *unknown = g_new0(bool, MAX_COLUMNS);
    GArray *columns = g_array_new(false, false, sizeof(Column));
    for (size_t i = 0, count = row ? row_filled(row) : 0; i < count; i++) {
        g_autofree char *name = cell_name(row->cells[i], layout->dialect);
        Column column = read_column(name, span_trim(row->cells[i].text), texts, &unknown[i]);
        g_array_append_val(columns, column);
    }
    FOR_EACH_FIELD (entry, input->columns) {
        const char *name = value_text(entry.value);
        Column column = read_column(name, (Span){name, entry.value.size - 5}, texts, &unknown[columns->len]);
        g_array_append_val(columns, column);
    }
    layout->count = columns->len;
    layout->columns = (Column *)g_array_free(columns, false);
    return check_names(layout, error) && apply_types(input->types, layout, error) &&
           check_names(layout, error) && finish_columns(input, layout, unknown, error);
}
