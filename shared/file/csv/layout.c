#include "shared/file/csv/layout.h"

static void store_column(bson_t *columns, size_t index, const Column *column) {
    char key[24];
    g_snprintf(key, sizeof key, "%zu", index);
    bson_t entry;
    BSON_APPEND_DOCUMENT_BEGIN(columns, key, &entry);
    BSON_APPEND_UTF8(&entry, "name", column->name);
    if (!g_str_equal(column->heading, column->name)) {
        BSON_APPEND_UTF8(&entry, "heading", column->heading);
    }
    if (column->declared) {
        BSON_APPEND_INT32(&entry, "type", (int32_t)column->type);
    }
    if (column->date_format) {
        BSON_APPEND_UTF8(&entry, "date_format", column->date_format);
    }
    bson_append_document_end(columns, &entry);
}

bson_t *layout_store(const Layout *layout) {
    bson_t *stored = bson_new();
    BSON_APPEND_UTF8(stored, "delimiter", ((char[]){layout->dialect.delimiter, 0}));
    BSON_APPEND_BOOL(stored, "quotes", layout->dialect.quotes);
    BSON_APPEND_BOOL(stored, "folds_crlf", layout->dialect.folds_crlf);
    BSON_APPEND_BOOL(stored, "spaced", layout->dialect.spaced);
    BSON_APPEND_UTF8(stored, "decimal_mark", ((char[]){layout->notation.mark, 0}));
    BSON_APPEND_BOOL(stored, "sure_of_mark", layout->notation.sure);
    BSON_APPEND_INT32(stored, "most_cells", (int32_t)layout->most_cells);
    BSON_APPEND_BOOL(stored, "has_id", layout->has_id);
    bson_t columns;
    BSON_APPEND_ARRAY_BEGIN(stored, "columns", &columns);
    for (size_t i = 0; i < layout->count; i++) {
        store_column(&columns, i, &layout->columns[i]);
    }
    bson_append_array_end(stored, &columns);
    return stored;
}

static const char *text_or(Value document, const char *key, const char *otherwise) {
    const char *text = value_text(value_field(document, key));
    return text ? text : otherwise;
}

static bool flag(Value document, const char *key) {
    return value_integer(value_field(document, key)) != 0;
}

Dialect layout_dialect(Value stored) {
    return (Dialect){*text_or(stored, "delimiter", ","), flag(stored, "quotes"), flag(stored, "folds_crlf"),
                     flag(stored, "spaced")};
}

Layout layout_load(Value stored) {
    GArray *columns = g_array_new(false, false, sizeof(Column));
    FOR_EACH_FIELD (entry, value_field(stored, "columns")) {
        const char *name = text_or(entry.value, "name", "");
        Value type = value_field(entry.value, "type");
        Column column = {name, text_or(entry.value, "heading", name),
                         text_or(entry.value, "date_format", nullptr), (ColumnType)value_integer(type),
                         !value_missing(type)};
        g_array_append_val(columns, column);
    }
    size_t count = columns->len;
    int64_t most_cells = value_integer(value_field(stored, "most_cells"));
    return (Layout){.dialect = layout_dialect(stored),
                    .notation = {*text_or(stored, "decimal_mark", ""), flag(stored, "sure_of_mark")},
                    .columns = (Column *)g_array_free(columns, false),
                    .count = count,
                    .most_cells = MAX(count, (size_t)CLAMP(most_cells, 1, MAX_COLUMNS)),
                    .has_id = flag(stored, "has_id")};
}

void layout_release(Layout *layout) {
    g_clear_pointer(&layout->columns, g_free);
}
