// The parser's strings, numbers and words. Each function starts at the token's first byte, moves past it and
// appends its BSON. Those that return a type return BSON_TYPE_EOD for a failure.
#pragma once

#include "shared/file/json/parser.h"

// The next byte, or NUL at the end.
static inline char json_peek(const JsonParser *parser) {
    return parser->rest < parser->end ? *parser->rest : '\0';
}

static inline bool json_skip_word(JsonParser *parser, const char *word) {
    size_t length = strlen(word);
    bool there = (size_t)(parser->end - parser->rest) >= length && memcmp(parser->rest, word, length) == 0;
    parser->rest += there ? length : 0;
    return there;
}

// Notes the place and the reason, and is false.
#define JSON_FAIL(parser, at, ...)                                                                           \
    ((parser)->rest = (at), g_snprintf((parser)->reason, sizeof(parser)->reason, __VA_ARGS__), false)

// Fails at the next byte, which is not what is `wanted`.
void json_expected(JsonParser *parser, const char *wanted);

// A field's name, with its NUL.
bool json_read_name(JsonParser *parser);

// Any value but a document or an array.
bson_type_t json_read_scalar(JsonParser *parser);
