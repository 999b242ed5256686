// One JSON document as BSON, in a single pass. libbson's reader is many times slower, and lets duplicate
// names and rounded integers through.
#pragma once

#include "shared/value/buffer.h"

// It starts as zeros, and keeps its memory from one document to the next.
typedef struct {
    const char *rest; // after a failure, the place of the fault
    const char *end;
    Buffer bson;
    Buffer scratch;
    int deepest;
    char reason[512];
} JsonParser;

void json_parser_release(JsonParser *parser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonParser, json_parser_release)

// The text is one document, with any white space around it. The result is valid until the next call, and
// missing after a failure.
Value json_parse(JsonParser *parser, const char *text, const char *end);
