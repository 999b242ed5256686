#include "shared/pipeline/strings/pattern.h"

#include "shared/value/buffer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

constexpr size_t MAX_PATTERN_BYTES = 32'764; // the server's limit
constexpr uint32_t MAX_STEPS = 10'000'000;
constexpr uint32_t MAX_HEAP_KIB = 64 * 1024;

struct Pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    Buffer source; // what `code` was compiled from
    uint32_t flags;
};

PatternText pattern_text_of(Value value) {
    if (value.type != BSON_TYPE_REGEX) {
        return (PatternText){text_of(value), {"", 0}};
    }
    const char *source = (const char *)value.data;
    size_t length = strlen(source);
    return (PatternText){{source, length}, {source + length + 1, value.size - length - 2}};
}

static void forget_code(Pattern *pattern) {
    g_clear_pointer(&pattern->match, pcre2_match_data_free);
    g_clear_pointer(&pattern->code, pcre2_code_free);
}

static void destroy(void *object) {
    Pattern *pattern = object;
    forget_code(pattern);
    pcre2_match_context_free(pattern->limits);
    buffer_release(&pattern->source);
    g_free(pattern);
}

Pattern *pattern_new(Compiler *compiler) {
    Pattern *pattern = g_new0(Pattern, 1);
    pattern->limits = pcre2_match_context_create(nullptr);
    pcre2_set_match_limit(pattern->limits, MAX_STEPS);
    pcre2_set_heap_limit(pattern->limits, MAX_HEAP_KIB);
    return compiler_own(compiler, pattern, destroy);
}

static bool read_options(Text options, uint32_t *flags, Error *error) {
    static const uint32_t FLAGS[UINT8_MAX + 1] = {['i'] = PCRE2_CASELESS,
                                                  ['m'] = PCRE2_MULTILINE,
                                                  ['s'] = PCRE2_DOTALL,
                                                  ['u'] = PCRE2_UTF,
                                                  ['x'] = PCRE2_EXTENDED};
    for (size_t index = 0; index < options.length; index++) {
        char letter = options.bytes[index];
        if (!FLAGS[(uint8_t)letter]) {
            return FAIL(error, ERROR_ITEM, "a regular expression's options are i, m, s, u and x, not `%c`",
                        g_ascii_isprint(letter) ? letter : '?');
        }
        *flags |= FLAGS[(uint8_t)letter];
    }
    return true;
}

static bool fail_with_reason(int code, Error *error) {
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(code, reason, sizeof reason);
    return FAIL(error, ERROR_ITEM, "%s", (const char *)reason);
}

bool pattern_set(Pattern *pattern, PatternText written, Error *error) {
    Text source = written.source;
    // `\C` can stop within a character, after which PCRE2 may read past the text.
    uint32_t flags = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C;
    if (!read_options(written.options, &flags, error)) {
        return false;
    }
    if (pattern->code && pattern->flags == flags &&
        text_equal(source, (Text){(const char *)pattern->source.data, pattern->source.size})) {
        return true;
    }
    if (source.length > MAX_PATTERN_BYTES) {
        return FAIL(error, ERROR_ITEM, "a regular expression may have at most %zu bytes", MAX_PATTERN_BYTES);
    }
    if (memchr(source.bytes, 0, source.length)) {
        return FAIL(error, ERROR_ITEM, "a regular expression may not hold a NUL character; write `\\x00`");
    }
    forget_code(pattern);
    int code = 0;
    size_t offset = 0;
    pattern->code = pcre2_compile((PCRE2_SPTR)source.bytes, source.length, flags, &code, &offset, nullptr);
    if (!pattern->code) {
        return fail_with_reason(code, error) ||
               FAIL_WITHIN(error, "the regular expression is invalid at byte %zu", offset);
    }
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, nullptr);
    pattern->flags = flags;
    buffer_hold(&pattern->source, (Value){(const uint8_t *)source.bytes, (uint32_t)source.length, 0});
    return true;
}

bool pattern_fix(Pattern *pattern, PatternText written, const void *at, Error *error) {
    if (!pattern_set(pattern, written, error)) {
        error->kind = ERROR_USAGE;
        error->at = at;
        return false;
    }
    // Where this fails, pcre2_match interprets the pattern.
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    return true;
}

static int run(Pattern *pattern, Text subject, size_t offset, uint32_t flags) {
    bool checked = offset > 0 && (offset == subject.length || !is_continuation_byte(subject.bytes[offset]));
    return pcre2_match(pattern->code, (PCRE2_SPTR)subject.bytes, subject.length, offset,
                       flags | (checked ? PCRE2_NO_UTF_CHECK : 0), pattern->match, pattern->limits);
}

Search pattern_search(Pattern *pattern, Text subject, size_t offset, Error *error) {
    int code = run(pattern, subject, offset, 0);
    if (code == PCRE2_ERROR_JIT_STACKLIMIT) {
        code = run(pattern, subject, offset, PCRE2_NO_JIT); // the interpreter backtracks on the heap
    }
    if (code == PCRE2_ERROR_NOMATCH) {
        return SEARCH_NOTHING;
    }
    if (code < 0) {
        bool bad_text = code <= PCRE2_ERROR_UTF8_ERR1 && code >= PCRE2_ERROR_UTF8_ERR21;
        fail_with_reason(code, error);
        error_prefix(error, "the regular expression %s", bad_text ? "cannot read the text" : "gave up");
        return bad_text ? SEARCH_BAD_TEXT : SEARCH_FAILED;
    }
    const size_t *bounds = pcre2_get_ovector_pointer(pattern->match);
    if (bounds[0] < offset || bounds[0] > bounds[1]) {
        error_set(error, ERROR_ITEM, nullptr, "the regular expression has `\\K` within an assertion");
        return SEARCH_FAILED;
    }
    return SEARCH_FOUND;
}

uint32_t pattern_group_count(const Pattern *pattern) {
    return pcre2_get_ovector_count(pattern->match) - 1;
}

Text pattern_group(const Pattern *pattern, Text subject, uint32_t group) {
    const size_t *bounds = pcre2_get_ovector_pointer(pattern->match) + (2 * (size_t)group);
    return bounds[0] == PCRE2_UNSET ? (Text){} : text_between(subject, bounds[0], bounds[1]);
}
