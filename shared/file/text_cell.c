#include "shared/file/text_cell.h"

#include "shared/file/json/syntax.h"

constexpr gunichar FULL_WIDTH_OFFSET = 0xFEE0;

// The bytes that keep a text from being copied as it is, besides those past ASCII: every delimiter is one.
static const bool NOTABLE[128] = {['"'] = true, ['\n'] = true, ['\r'] = true, ['\t'] = true, [','] = true,
                                  [';'] = true, ['|'] = true,  ['^'] = true,  ['~'] = true};

// Whatever a program may trim from the ends of a cell.
static bool is_blank(const char *character) {
    if ((signed char)*character >= 0) {
        return *character <= ' ';
    }
    gunichar code = g_utf8_get_char(character);
    return g_unichar_isspace(code) || code == U'\x85' || code == U'\uFEFF' || code == U'\u200B';
}

static const char *past_blanks(const char *text, const char *end) {
    while (text < end && is_blank(text)) {
        text = g_utf8_next_char(text);
    }
    return text;
}

static bool is_formula_sign(const char *character) {
    gunichar code = (signed char)*character >= 0 ? (gunichar)*character : g_utf8_get_char(character);
    code -= code > FULL_WIDTH_OFFSET ? FULL_WIDTH_OFFSET : 0;
    return code == '=' || code == '+' || code == '-' || code == '@';
}

static const char *past_digits(const char *text, const char *end) {
    while (text < end && g_ascii_isdigit(*text)) {
        text++;
    }
    return text;
}

// As in -12.5, -1.234,50 and -1e-3.
static bool is_negative_number(const char *text, const char *end) {
    if (*text != '-') {
        return false;
    }
    text += end - text > 1 && text[1] == '.';
    do {
        const char *digits = text + 1;
        text = past_digits(digits, end);
        if (text == digits) {
            return false;
        }
    } while (text < end && (*text == '.' || *text == ','));
    if (end - text > 1 && g_ascii_tolower(*text) == 'e') {
        const char *digits = text + 1 + (text[1] == '-' || text[1] == '+');
        return digits < end && past_digits(digits, end) == end;
    }
    return text == end;
}

static bool starts_formula(const char *text, const char *end) {
    while (text < end && *text == ' ') {
        text++;
    }
    if (text < end && (*text == '\t' || *text == '\r')) {
        return true;
    }
    text = past_blanks(text, end);
    return text < end && is_formula_sign(text) && !is_negative_number(text, end);
}

// For a notable byte of a valid text.
static bool calls_for_quotes(const char *byte, const char *end, char delimiter) {
    if (*byte == delimiter || *byte == '\n' || *byte == '\r') {
        return true;
    }
    // mongoimport knows no quotes in TSV, so there they are the last resort.
    if (*byte == '"') {
        return delimiter != '\t';
    }
    // A spreadsheet may split at other signs than ours. Of a run of tabs, the last one decides.
    const char *next = byte + 1;
    while (next < end && *next != '\t' && is_blank(next)) {
        next = g_utf8_next_char(next);
    }
    return next < end && (delimiter == '\t' ? *next == '=' : is_formula_sign(next));
}

static bool needs_quotes(const char *text, const char *end, char delimiter, bool has_notable) {
    if (*text == '"' || (delimiter != '\t' && (is_blank(text) || is_blank(g_utf8_prev_char(end))))) {
        return true;
    }
    for (const char *byte = text; has_notable && byte < end; byte++) {
        if ((signed char)*byte >= 0 && NOTABLE[(uint8_t)*byte] && calls_for_quotes(byte, end, delimiter)) {
            return true;
        }
    }
    return false;
}

static bool survey(const char *text, const char *end, bool *has_notable) {
    while (text < end) {
        if ((signed char)*text >= 0) {
            *has_notable |= NOTABLE[(uint8_t)*text++];
            continue;
        }
        const char *next = json_skip_wide(text, end);
        if (next == text) {
            return false;
        }
        text = next;
    }
    return true;
}

bool text_cell_append(Buffer *row, const char *text, size_t length, char delimiter, Error *error) {
    const char *end = text + length;
    bool has_notable = false;
    if (!survey(text, end, &has_notable)) {
        return FAIL(error, ERROR_ITEM, "its text is not UTF-8; correct it, or write a .bson file");
    }
    bool quoted = length > 0 && needs_quotes(text, end, delimiter, has_notable);
    if (quoted) {
        append_byte(row, '"');
    }
    if (starts_formula(text, end)) {
        append_byte(row, '\'');
    }
    for (const char *quote; quoted && (quote = memchr(text, '"', (size_t)(end - text))); text = quote + 1) {
        buffer_append(row, text, (size_t)(quote + 1 - text));
        append_byte(row, '"');
    }
    buffer_append(row, text, (size_t)(end - text));
    if (quoted) {
        append_byte(row, '"');
    }
    return true;
}
