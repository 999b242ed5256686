#include "shared/step/file_output.h"

#include "shared/step/keys.h"

static const Vocabulary KEYS = {"`write` key",
                                WORD_LIST("file", "format", "fields", "delimiter", "byte_order_mark")};
static const char *const *const KEYS_OF_COLLECTIONS =
    WORD_LIST("collection", "connection", "mode", "key", "scope", "allow_empty");
static const char *const *const KEYS_OF_TABLES = WORD_LIST("delimiter", "byte_order_mark");

// None of them is part of a number or a date, or starts a formula.
static const char DELIMITERS[] = ",;|^~\t";

static const char *find_any(Value write, const char *const *keys) {
    FOR_EACH_FIELD (field, write) {
        if (g_strv_contains(keys, field.name)) {
            return field.name;
        }
    }
    return nullptr;
}

static bool refuse_keys_of_collections(Value write, Error *error) {
    const char *key = find_any(write, KEYS_OF_COLLECTIONS);
    if (g_strcmp0(key, "collection") == 0) {
        return FAIL_AT(error, key, "`write` names both a file and a collection; keep one, or use two steps");
    }
    return !key || FAIL_AT(error, key,
                           "`%s` is for a collection, and this step writes a file, which is always replaced "
                           "as a whole; drop the key",
                           key);
}

static bool refuse_keys_of_tables(Value write, FileFormat format, Error *error) {
    if (!value_missing(value_field(write, "fields"))) {
        return FAIL_AT(
            error, key_place(write, "fields"),
            "`fields` is for csv and tsv, and a %s file holds whole documents; choose their fields "
            "with a `$project` stage in `process`",
            file_format_name(format));
    }
    const char *key = find_any(write, KEYS_OF_TABLES);
    return !key || FAIL_AT(error, key, "`%s` is for csv and tsv, and this file is %s; drop the key", key,
                           file_format_name(format));
}

// More than field_path_valid takes, as a column may be `No.` or `owner.$id`.
static bool names_a_field(Value value) {
    const char *text = value_text(value);
    return text && g_utf8_validate_len(text, value.size - 5, nullptr) && !strchr("$.", *text) &&
           !strstr(text, "..");
}

static bool read_fields(Value write, FileOutput *output, Error *error) {
    if (!key_require(write, "fields", "[name, address.city]", error) ||
        !key_typed(write, "fields", BSON_TYPE_ARRAY, &output->fields, error)) {
        return false;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_FIELD (entry, output->fields) {
        if (!names_a_field(entry.value)) {
            g_autofree char *excerpt = value_excerpt(entry.value);
            return FAIL_AT(error, entry.value.data,
                           "%s in `fields` is no field's name; write text without `$`, as in name, "
                           "address.city, tags.0 or \"2024\"",
                           excerpt);
        }
        if (!g_hash_table_add(seen, (char *)value_text(entry.value))) {
            return FAIL_AT(error, entry.value.data, "`fields` has `%.100s` twice; drop one",
                           value_text(entry.value));
        }
    }
    return !value_empty(output->fields) ||
           FAIL_AT(error, output->fields.data,
                   "`fields` is empty; list the columns, as in [name, address.city]");
}

static bool read_delimiter(Value write, FileOutput *output, Error *error) {
    const char *delimiter = output->name.format == FORMAT_TSV ? "\t" : ",";
    if (!key_text(write, "delimiter", &delimiter, error)) {
        return false;
    }
    if (g_str_equal(delimiter, "\\t") || g_str_equal(delimiter, "tab")) {
        delimiter = "\t";
    }
    output->delimiter = *delimiter;
    return (strlen(delimiter) == 1 && strchr(DELIMITERS, *delimiter)) ||
           FAIL_AT(error, value_field(write, "delimiter").data,
                   "`delimiter` cannot be `%.100s`; give one of \",\" \";\" \"|\" \"^\" \"~\" \"\\t\"",
                   delimiter);
}

static bool read_byte_order_mark(Value write, FileOutput *output, Error *error) {
    Value wanted = {};
    bool read = key_typed(write, "byte_order_mark", BSON_TYPE_BOOL, &wanted, error);
    output->byte_order_mark = value_integer(wanted);
    return read;
}

bool file_output_read(Value write, FileOutput *output, Error *error) {
    if (!refuse_keys_of_collections(write, error) || !keys_check(write, &KEYS, error) ||
        !file_name_read(write, &output->name, error)) {
        return false;
    }
    if (output->name.format == FORMAT_JSON) {
        Value format = value_field(write, "format");
        return FAIL_AT(error, value_missing(format) ? value_field(write, "file").data : format.data,
                       "a JSON array cannot be written; for one document a line, end the name in .jsonl, or "
                       "set `format: jsonl`");
    }
    if (!file_format_is_table(output->name.format)) {
        return refuse_keys_of_tables(write, output->name.format, error);
    }
    return read_fields(write, output, error) && read_delimiter(write, output, error) &&
           read_byte_order_mark(write, output, error);
}

char *file_output_describe(const FileOutput *output) {
    GString *text = g_string_new(file_format_name(output->name.format));
    g_string_append(text, output->name.gzipped ? " gzip" : "");
    g_string_append(text, output->byte_order_mark ? " bom" : "");
    if (file_format_is_table(output->name.format)) {
        g_string_append_printf(text, " delimiter=%d", output->delimiter);
    }
    FOR_EACH_FIELD (entry, output->fields) {
        g_string_append_printf(text, " %zu:%s", strlen(value_text(entry.value)), value_text(entry.value));
    }
    return g_string_free(text, false);
}
