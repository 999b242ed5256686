// Regular expressions, through PCRE2 with the server's settings. One thread uses a pattern at a time.
#pragma once

#include "shared/pipeline/compiler.h"

// Bytes that may hold NULs, and need not be valid UTF-8.
typedef struct {
    const char *bytes;
    size_t length;
} Text;

// Of a string, a symbol or code.
static inline Text text_of(Value string) {
    return (Text){(const char *)string.data + 4, string.size - 5};
}

static inline Text text_between(Text text, size_t start, size_t end) {
    return (Text){text.bytes + start, end - start};
}

static inline bool text_equal(Text left, Text right) {
    return left.length == right.length && memcmp(left.bytes, right.bytes, left.length) == 0;
}

static inline bool is_continuation_byte(char byte) {
    return (byte & 0xc0) == 0x80;
}

typedef struct {
    Text source;
    Text options;
} PatternText;

// Of a regex value, or of a string, which has no options.
PatternText pattern_text_of(Value value);

typedef struct Pattern Pattern;

// It lives as long as the pipeline, and needs pattern_set before use.
Pattern *pattern_new(Compiler *compiler);

// Compiles, unless it holds the same already. It fails as ERROR_ITEM.
bool pattern_set(Pattern *pattern, PatternText written, Error *error);

// The same for a constant, which becomes machine code. It fails as ERROR_USAGE, and points to `at`.
bool pattern_fix(Pattern *pattern, PatternText written, const void *at, Error *error);

typedef enum {
    SEARCH_FOUND,
    SEARCH_NOTHING,
    SEARCH_BAD_TEXT,
    SEARCH_FAILED
} Search;

// Finds the first match at or after `offset`. The last two outcomes set the error. A search from 0 checks
// the subject's UTF-8, so it must come before any from a later character.
Search pattern_search(Pattern *pattern, Text subject, size_t offset, Error *error);

uint32_t pattern_group_count(const Pattern *pattern);

// What a group took in the last search; group 0 is the whole match. `bytes` is nullptr if it took no part.
Text pattern_group(const Pattern *pattern, Text subject, uint32_t group);
