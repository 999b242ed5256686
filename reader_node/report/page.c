#include "reader_node/report/page.h"

#include "reader_node/step/meter.h"

constexpr size_t SHOWN_BYTES = 800;
constexpr size_t CHUNK_BYTES = 1 << 16;

Page page_new() {
    return (Page){g_string_new(nullptr), g_string_chunk_new(CHUNK_BYTES)};
}

void page_release(Page *page) {
    if (page->html) {
        g_string_free(page->html, true);
    }
    g_string_chunk_free(page->texts);
}

void put(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page->html, markup);
}

// Consumes the text.
static const char *keep(Page *page, char *text) {
    g_autofree char *owned = text;
    return g_string_chunk_insert(page->texts, owned);
}

static bool is_disruptive(gunichar character) {
    bool reorders =
        (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
    return reorders || (g_unichar_iscntrl(character) && character != '\n');
}

static void append_bytes(GString *text, const char *bytes, size_t size) {
    for (const char *next = bytes, *end = bytes + size; next < end && text->len <= SHOWN_BYTES;) {
        gunichar character = g_utf8_get_char_validated(next, end - next);
        if (!g_unichar_validate(character)) {
            g_string_append_printf(text, "\\x%02x", (unsigned char)*next++);
            continue;
        }
        if (is_disruptive(character)) {
            g_string_append_printf(text, "\\u%04x", character);
        } else {
            g_string_append_unichar(text, character);
        }
        next = g_utf8_next_char(next);
    }
}

static const char *keep_cut(Page *page, GString *text) {
    if (text->len > SHOWN_BYTES) {
        const char *cut = g_utf8_find_prev_char(text->str, text->str + SHOWN_BYTES);
        g_string_append(g_string_truncate(text, (size_t)(cut - text->str)), "…");
    }
    return keep(page, g_string_free(text, false));
}

const char *shown(Page *page, const char *text) {
    GString *clean = g_string_new(nullptr);
    if (text) {
        append_bytes(clean, text, strlen(text));
    }
    return keep_cut(page, clean);
}

const char *shown_field(Page *page, Value document, const char *path) {
    return shown(page, value_text(value_at_path(document, path)));
}

static void append_value(GString *text, Value value);

static void append_fields(GString *text, Value container) {
    bool is_array = container.type == BSON_TYPE_ARRAY;
    const char *separator = "";
    g_string_append_c(text, is_array ? '[' : '{');
    for (Field field = {}; text->len <= SHOWN_BYTES && value_next_field(container, &field);
         separator = ", ") {
        g_string_append(text, separator);
        if (!is_array) {
            append_bytes(text, field.name, field.name_length);
            g_string_append(text, ": ");
        }
        append_value(text, field.value);
    }
    g_string_append_c(text, is_array ? ']' : '}');
}

// `{ "$date" : "2024-03-01T00:00:00Z" }` becomes `date(2024-03-01T00:00:00Z)`.
static void append_scalar(GString *text, Value value) {
    g_autofree char *json = value_json(value);
    g_auto(GStrv) parts = g_strsplit(json, "\"", -1);
    if (g_strv_length(parts) == 5 && g_str_equal(parts[2], " : ")) {
        g_string_append_printf(text, "%s(", value_type_name(value));
        append_bytes(text, parts[3], strlen(parts[3]));
        g_string_append_c(text, ')');
    } else {
        append_bytes(text, json, strlen(json));
    }
}

// The driver's JSON has nothing to show for a document with one invalid string.
static void append_value(GString *text, Value value) {
    constexpr uint32_t STRING_FRAME = 5; // the length and the closing zero
    if (value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY) {
        append_fields(text, value);
    } else if (value.type == BSON_TYPE_UTF8) {
        g_string_append_c(text, '"');
        append_bytes(text, value_text(value), value.size - STRING_FRAME);
        g_string_append_c(text, '"');
    } else if (value.size > SHOWN_BYTES) {
        g_string_append_printf(text, "(%s of %" PRIu32 " bytes)", value_type_name(value), value.size);
    } else {
        append_scalar(text, value);
    }
}

const char *shown_value(Page *page, Value value) {
    GString *text = g_string_new(nullptr);
    append_value(text, value);
    return keep_cut(page, text);
}

const char *shown_number(Page *page, int64_t number) {
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%" PRId64, number);
    for (gssize place = (gssize)text->len - 3; place > (number < 0); place -= 3) {
        g_string_insert_c(text, place, ',');
    }
    return keep(page, g_string_free(text, false));
}

const char *shown_duration(Page *page, int64_t milliseconds) {
    return keep(page, milliseconds < 1000 ? g_strdup_printf("%" PRId64 " ms", MAX(milliseconds, 0))
                                          : duration_describe((double)milliseconds / 1000));
}

const char *shown_time(Page *page, int64_t milliseconds) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(milliseconds / 1000);
    return time ? keep(page, g_date_time_format(time, "%F %T")) : "";
}

const char *shown_count(Page *page, int64_t count, const char *noun) {
    return keep(page, g_strdup_printf("%s %s%s", shown_number(page, count), noun, count == 1 ? "" : "s"));
}
