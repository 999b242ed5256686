#include "shared/step/file_input.h"

#include "shared/base/spelling.h"
#include "shared/step/columns.h"
#include "shared/step/keys.h"
#include "shared/value/zone.h"

constexpr int64_t MAX_SKIPPED_LINES = 10'000;

#define TABLE_KEYS                                                                                           \
    "types", "columns", "delimiter", "quotes", "skip_lines", "date_format", "timezone", "decimal_mark"

static const Vocabulary KEYS = {"key of a `read` with `file`",
                                WORD_LIST("file", "format", "encoding", TABLE_KEYS)};

static bool refuse_key(Value read, const char *key, const char *reason, Error *error) {
    return value_missing(value_field(read, key)) ||
           FAIL_AT(error, key_place(read, key), "`%s` %s", key, reason);
}

static bool check_keys(Value read, Error *error) {
    return refuse_key(read, "collection", "and `file` are two sources; keep one of them", error) &&
           refuse_key(read, "connection", "does not go with `file`; drop it, or move it to `write`", error) &&
           refuse_key(read, "filter", "does not go with `file`; put the query in `process`, as `$match`",
                      error) &&
           keys_check(read, &KEYS, error);
}

static bool refuse_table_keys(Value read, Error *error) {
    for (const char *const *key = WORD_LIST(TABLE_KEYS); *key; key++) {
        if (!refuse_key(read, *key, "is only for CSV and TSV files; drop it, or add `format: csv`", error)) {
            return false;
        }
    }
    return true;
}

// Spellings from Python and Excel that iconv lacks. Its own SHIFT_JIS would read `\` as a yen sign.
static const char *iconv_name(const char *name) {
    static const char *const ALIASES[][2] = {
        {"utf-8", nullptr},         {"utf8", nullptr},         {"utf-8-sig", nullptr},
        {"utf-8-bom", nullptr},     {"latin-1", "latin1"},     {"macroman", "macintosh"},
        {"mac-roman", "macintosh"}, {"shift_jis", "cp932"},    {"shift-jis", "cp932"},
        {"sjis", "cp932"},          {"utf-16-le", "utf-16le"}, {"utf-16-be", "utf-16be"},
        {"ms949", "cp949"},         {"windows-949", "cp949"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ALIASES); i++) {
        if (g_ascii_strcasecmp(name, ALIASES[i][0]) == 0) {
            return ALIASES[i][1];
        }
    }
    return name;
}

static bool iconv_knows(const char *name) {
    // An empty name would mean the locale's encoding, and a suffix such as //IGNORE would drop bytes.
    if (!g_ascii_isalnum(*name) || strchr(name, '/')) {
        return false;
    }
    GIConv converter = g_iconv_open("UTF-8", name);
    return (intptr_t)converter != -1 && g_iconv_close(converter) == 0;
}

static bool read_encoding(Value read, FileInput *input, Error *error) {
    const char *name = "utf-8";
    if (!key_text(read, "encoding", &name, error)) {
        return false;
    }
    input->encoding = iconv_name(name);
    return !input->encoding || iconv_knows(input->encoding) ||
           FAIL_AT(error, value_field(read, "encoding").data,
                   "unknown encoding `%.100s`; give one such as utf-8, utf-16, windows-1252, cp949 or "
                   "shift_jis (`iconv --list` has them all)",
                   name);
}

static bool read_delimiter(Value read, FileInput *input, Error *error) {
    const char *text = nullptr;
    if (!key_text(read, "delimiter", &text, error)) {
        return false;
    }
    if (!text) {
        return true;
    }
    text = g_str_equal(text, "tab") || g_str_equal(text, "\\t") ? "\t" : text;
    input->delimiter = *text;
    return (strlen(text) == 1 && !g_ascii_isalnum(*text) && !strchr("\"\r\n", *text)) ||
           FAIL_AT(
               error, value_field(read, "delimiter").data,
               "`delimiter` must be one ASCII sign other than a quote, as in `delimiter: \";\"`, or `tab`");
}

static bool read_decimal_mark(Value read, FileInput *input, Error *error) {
    const char *text = nullptr;
    if (!key_text(read, "decimal_mark", &text, error)) {
        return false;
    }
    if (!text) {
        return true;
    }
    input->decimal_mark = *text;
    return g_str_equal(text, ".") || g_str_equal(text, ",") ||
           FAIL_AT(error, value_field(read, "decimal_mark").data, "`decimal_mark` must be \".\" or \",\"");
}

static bool read_date_format(Value read, FileInput *input, Error *error) {
    return key_text(read, "date_format", &input->date_format, error) &&
           (!input->date_format ||
            date_format_check(input->date_format, value_field(read, "date_format").data, error));
}

static bool read_quotes(Value read, FileInput *input, Error *error) {
    Value quotes = {};
    bool valid = key_typed(read, "quotes", BSON_TYPE_BOOL, &quotes, error);
    input->plain_quotes = !value_missing(quotes) && !value_integer(quotes);
    return valid;
}

static bool read_timezone(Value read, FileInput *input, Error *error) {
    const char *name = "UTC";
    if (!key_text(read, "timezone", &name, error)) {
        return false;
    }
    input->timezone = g_str_equal(name, "UTC") ? nullptr : name;
    return zone_parse(name, &(Zone){}, error) ||
           FAIL_AT(
               error, value_field(read, "timezone").data,
               "unknown time zone `%.100s`; give a name such as Asia/Seoul, or an offset such as \"+09:00\"",
               name);
}

static bool read_skip_lines(Value read, FileInput *input, Error *error) {
    input->skip_lines = value_field(read, "skip_lines");
    return key_integer(read, "skip_lines", 0, MAX_SKIPPED_LINES, &(int64_t){0}, error);
}

// Adds the names in `columns` to the list.
static bool read_columns(Value read, FileInput *input, GPtrArray *names, Error *error) {
    if (!key_typed(read, "columns", BSON_TYPE_ARRAY, &input->columns, error)) {
        return false;
    }
    FOR_EACH_FIELD (entry, input->columns) {
        const char *name = value_text(entry.value);
        if (!name || !*name || !g_utf8_validate_len(name, entry.value.size - 5, nullptr)) {
            return FAIL_AT(error, entry.value.data,
                           "each of `columns` must be a name; put a number in quotes");
        }
        g_ptr_array_add(names, (char *)name);
    }
    if (value_missing(input->columns)) {
        return true;
    }
    if (names->len == 0 || names->len > MAX_COLUMNS) {
        return FAIL_AT(error, input->columns.data, "`columns` must have 1 to %u names", MAX_COLUMNS);
    }
    Error cause = {};
    return column_names_check((const char *const *)names->pdata, &cause) ||
           FAIL_AT(error, input->columns.data, "%s; rename it in `columns`", cause.message);
}

static bool read_types(Value read, FileInput *input, const GPtrArray *names, Error *error) {
    if (!key_typed(read, "types", BSON_TYPE_DOCUMENT, &input->types, error)) {
        return false;
    }
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < names->len; i++) {
        g_hash_table_add(keys, column_name_key(names->pdata[i]));
    }
    FOR_EACH_FIELD (entry, input->types) {
        if (!g_utf8_validate(entry.name, -1, nullptr) || !*entry.name) {
            return FAIL_AT(error, entry.name, "each key of `types` must be a column's name");
        }
        if (!column_type_read(entry.value, &(ColumnType){COLUMN_STRING}, error)) {
            return false;
        }
        g_autofree char *key = column_name_key(entry.name);
        if (names->len > 0 && !g_hash_table_contains(keys, key)) {
            g_autofree char *hint = spelling_hint(entry.name, (const char *const *)names->pdata);
            return FAIL_AT(error, entry.name, "`types` names `%.100s`, which is not in `columns`; %s",
                           entry.name, hint);
        }
    }
    return true;
}

bool file_input_read(Value read, FileInput *input, Error *error) {
    if (!check_keys(read, error) || !file_name_read(read, &input->name, error)) {
        return false;
    }
    if (input->name.format == FORMAT_BSON &&
        !refuse_key(read, "encoding", "is only for text, and BSON is not; drop it", error)) {
        return false;
    }
    if (!file_format_is_table(input->name.format)) {
        return refuse_table_keys(read, error) && read_encoding(read, input, error);
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, nullptr, true);
    return read_encoding(read, input, error) && read_delimiter(read, input, error) &&
           read_quotes(read, input, error) && read_decimal_mark(read, input, error) &&
           read_date_format(read, input, error) && read_timezone(read, input, error) &&
           read_skip_lines(read, input, error) && read_columns(read, input, names, error) &&
           read_types(read, input, names, error);
}

static void describe_text(GString *text, const char *key, const char *value) {
    if (value && *value) {
        g_autofree char *escaped = g_strescape(value, nullptr);
        g_string_append_printf(text, ", %s \"%s\"", key, escaped);
    }
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *file_input_describe(const FileInput *input) {
    GString *text = g_string_new(file_format_name(input->name.format));
    g_autofree char *encoding = g_ascii_strdown(input->encoding ? input->encoding : "", -1);
    describe_text(text, "encoding", encoding);
    describe_text(text, "delimiter", (char[]){input->delimiter, 0});
    describe_text(text, "quotes", input->plain_quotes ? "false" : nullptr);
    describe_text(text, "decimal_mark", (char[]){input->decimal_mark, 0});
    describe_text(text, "date_format", input->date_format);
    describe_text(text, "timezone", input->timezone);
    if (!value_missing(input->skip_lines)) {
        g_string_append_printf(text, ", skip_lines %" PRId64, value_integer(input->skip_lines));
    }
    FOR_EACH_FIELD (entry, input->columns) {
        describe_text(text, "column", value_text(entry.value));
    }
    // The order of `types` means nothing.
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_FIELD (entry, input->types) {
        g_ptr_array_add(types, g_strconcat(entry.name, ": ", value_text(entry.value), nullptr));
    }
    g_ptr_array_sort(types, compare_texts);
    for (guint i = 0; i < types->len; i++) {
        describe_text(text, "type", types->pdata[i]);
    }
    return g_string_free(text, false);
}
