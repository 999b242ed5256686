#include "reader_node/job/source_text.h"

#include <errno.h>

constexpr size_t MAX_FILE_BYTES = 1 << 20;

static const char USE_HASH[] = "start a comment with `#`";
static const char RETYPE[] = "retype the curly quotes or no-break spaces as plain ones";

static const struct {
    const char *pattern;
    const char *advice;
} MISTAKES[] = {
    {"^ *```", "remove the lines of backticks around the job"},
    {"^\\s*/[/*]", USE_HASH},
    {"^ *\t", "indent with spaces, not tabs"},
    {"[:,\\[] *[^\\s\"':,\\[{]*\\$\\{",
     "within braces or brackets, put a placeholder in quotes: \"${params.x}\""},
    {"[\u2018\u2019\u201c\u201d\u00a0]", RETYPE},
    {"\"[^\"]*\\\\[^\"\\\\]", "a backslash within double quotes is an escape; use single quotes"},
    {"^[^{\\[]*: [^{\\[\"']*: ", "put text that holds `: ` in quotes"},
};

static Position position_of(const char *path, const char *text, const char *place) {
    Position position = {path, 1, 1};
    for (; text < place; text = g_utf8_next_char(text)) {
        position.line += *text == '\n';
        position.column = *text == '\n' ? 1 : position.column + 1;
    }
    return position;
}

// `text` has room for one byte past the limit.
static bool read_into(char *text, const char *path, const char *what, Error *error) {
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file) {
        fclose(file);
    }
    if (cause) {
        return FAIL(error, ERROR_USAGE, "%s: cannot read the %s: %s; check the path", path, what,
                    g_strerror(cause));
    }
    if (size > MAX_FILE_BYTES) {
        return FAIL_NEAR(error, position_of(path, text, text),
                         "the file is larger than 1 MiB; check that it is a %s", what);
    }
    const char *invalid = nullptr;
    return g_utf8_validate_len(text, size, &invalid) ||
           FAIL_NEAR(error, position_of(path, text, invalid),
                     "this is not UTF-8 text; save the file as UTF-8");
}

char *source_text_read(const char *path, const char *what, Error *error) {
    char *text = g_malloc0(MAX_FILE_BYTES + 1);
    if (!read_into(text, path, what, error)) {
        g_free(text);
        return nullptr;
    }
    return text;
}

const char *source_text_slip(const char *unquoted) {
    if (g_str_has_prefix(unquoted, "// ") || g_str_has_prefix(unquoted, "/* ")) {
        return USE_HASH;
    }
    gunichar first = g_utf8_get_char(unquoted);
    return first == U'\u2018' || first == U'\u201c' || first == U'\u00a0' ? RETYPE : nullptr;
}

const char *source_text_advice(const char *text, int line) {
    for (int skipped = 1; skipped < line && *text; text++) {
        skipped += *text == '\n';
    }
    g_autofree char *culprit = g_strndup(text, strcspn(text, "\n"));
    for (size_t i = 0; i < G_N_ELEMENTS(MISTAKES); i++) {
        if (g_regex_match_simple(MISTAKES[i].pattern, culprit, 0, 0)) {
            return MISTAKES[i].advice;
        }
    }
    return "check the indentation, quotes and brackets here and just above";
}
