#include "shared/file/json/parser.h"

#include "shared/file/json/tokens.h"
#include "shared/file/json/unwrap.h"

#include <xxhash.h>

// The wrappers of one value take this many levels of text at most.
constexpr int WRAPPER_LEVELS = 3;
constexpr int SHOWN_NAME_CHARACTERS = 60;

static bson_type_t read_value(JsonParser *parser, int level);

// The next byte that is not white space.
static inline char next_token(JsonParser *parser) {
    parser->rest = json_skip_space(parser->rest, parser->end);
    return json_peek(parser);
}

static inline bool skip_token(JsonParser *parser, char token) {
    bool there = next_token(parser) == token;
    parser->rest += there;
    return there;
}

static inline bool expect(JsonParser *parser, char token, const char *wanted) {
    if (!skip_token(parser, token)) {
        json_expected(parser, wanted);
        return false;
    }
    return true;
}

static void note_depth(JsonParser *parser, Value container, int level) {
    parser->deepest = MAX(parser->deepest, value_empty(container) ? 0 : level);
}

static bool refuse_depth(JsonParser *parser, const char *at) {
    return JSON_FAIL(parser, at, "the document is nested more than %d levels deep, which is MongoDB's limit",
                     MAX_JSON_LEVELS);
}

static bool refuse_size(JsonParser *parser, const char *at) {
    return JSON_FAIL(parser, at, "the document takes more than 16 MiB as BSON, which is MongoDB's limit");
}

// After a comma.
static inline bool check_not_closed(JsonParser *parser, char closing) {
    return next_token(parser) != closing ||
           JSON_FAIL(parser, parser->rest, "JSON allows no comma before this `%c`", closing);
}

// The value of the field whose type belongs at `start`.
static inline bool read_member(JsonParser *parser, size_t start, int level) {
    bson_type_t type = read_value(parser, level + 1);
    parser->bson.data[start] = (uint8_t)type;
    return type != BSON_TYPE_EOD;
}

static bool read_elements(JsonParser *parser, int level) {
    if (skip_token(parser, ']')) {
        return true;
    }
    uint32_t index = 0;
    do {
        size_t start = parser->bson.size;
        // Small numbers grow several times over, so the limit cannot wait for the end.
        if (start > 2 * (size_t)MAX_DOCUMENT_BYTES) {
            return refuse_size(parser, parser->rest);
        }
        buffer_append_index(&parser->bson, BSON_TYPE_EOD, index++);
        if (!check_not_closed(parser, ']') || !read_member(parser, start, level)) {
            return false;
        }
    } while (skip_token(parser, ','));
    return expect(parser, ']', "`,` or `]`");
}

static bool read_fields(JsonParser *parser, int level, size_t *count) {
    if (skip_token(parser, '}')) {
        return true;
    }
    do {
        if (!check_not_closed(parser, '}')) {
            return false;
        }
        if (json_peek(parser) != '"') {
            json_expected(parser, "a field's name in double quotes");
            return false;
        }
        size_t start = parser->bson.size;
        buffer_extend(&parser->bson, 1);
        if (!json_read_name(parser) || !expect(parser, ':', "`:`") || !read_member(parser, start, level)) {
            return false;
        }
        ++*count;
    } while (skip_token(parser, ','));
    return expect(parser, '}', "`,` or `}`");
}

// A name that two of the `count` fields have, else nullptr.
static const char *repeated_name(Buffer *scratch, Value document, size_t count) {
    size_t slots = (size_t)2 << g_bit_storage(count);
    scratch->size = 0;
    uint32_t *offsets = memset(buffer_extend(scratch, slots * sizeof(uint32_t)), 0, slots * sizeof(uint32_t));
    const char *base = (const char *)document.data;
    FOR_EACH_FIELD (field, document) {
        // The address differs from run to run, so no file can be made to collide.
        size_t slot = XXH3_64bits_withSeed(field.name, field.name_length, (uintptr_t)offsets) & (slots - 1);
        for (; offsets[slot]; slot = (slot + 1) & (slots - 1)) {
            if (strcmp(base + offsets[slot], field.name) == 0) {
                return field.name;
            }
        }
        offsets[slot] = (uint32_t)(field.name - base);
    }
    return nullptr;
}

static bool check_names(JsonParser *parser, const char *opening, Value document, size_t count) {
    const char *name = count > 1 ? repeated_name(&parser->scratch, document, count) : nullptr;
    if (!name) {
        return true;
    }
    g_autofree char *shown = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), SHOWN_NAME_CHARACTERS));
    return JSON_FAIL(parser, opening, "the document has two fields named `%s`; keep one", shown);
}

static bson_type_t replace_wrapper(JsonParser *parser, const char *opening, Wrapper wrapper, Value fields) {
    parser->scratch.size = 0;
    bson_type_t type = json_unwrap(wrapper, fields, &parser->scratch);
    if (type == BSON_TYPE_EOD) {
        (void)JSON_FAIL(parser, opening, "this is not valid Extended JSON; the form is %s",
                        json_wrapper_form(wrapper));
        return BSON_TYPE_EOD;
    }
    parser->bson.size -= fields.size;
    buffer_append(&parser->bson, parser->scratch.data, parser->scratch.size);
    return type;
}

static bson_type_t read_document(JsonParser *parser, int level) {
    const char *opening = parser->rest++;
    size_t start = buffer_open_document(&parser->bson);
    int deepest_before = parser->deepest;
    size_t count = 0;
    if (!read_fields(parser, level, &count)) {
        return BSON_TYPE_EOD;
    }
    Value fields = buffer_close_document(&parser->bson, start);
    if (!check_names(parser, opening, fields, count)) {
        return BSON_TYPE_EOD;
    }
    Wrapper wrapper = json_may_be_wrapper(fields) ? json_wrapper_of(fields) : WRAPPER_NONE;
    if (wrapper == WRAPPER_NONE) {
        note_depth(parser, fields, level);
        return BSON_TYPE_DOCUMENT;
    }
    // A wrapper's own levels are not stored.
    parser->deepest = wrapper == WRAPPER_CODE ? MAX(deepest_before, parser->deepest - 1) : deepest_before;
    return replace_wrapper(parser, opening, wrapper, fields);
}

static bson_type_t read_array(JsonParser *parser, int level) {
    parser->rest++;
    size_t start = buffer_open_document(&parser->bson);
    if (!read_elements(parser, level)) {
        return BSON_TYPE_EOD;
    }
    note_depth(parser, buffer_close_document(&parser->bson, start), level);
    return BSON_TYPE_ARRAY;
}

static bson_type_t read_value(JsonParser *parser, int level) {
    char first = next_token(parser);
    if (first != '{' && first != '[') {
        return json_read_scalar(parser);
    }
    if (level > MAX_JSON_LEVELS + WRAPPER_LEVELS) {
        refuse_depth(parser, parser->rest);
        return BSON_TYPE_EOD;
    }
    return first == '{' ? read_document(parser, level) : read_array(parser, level);
}

static bool read_record(JsonParser *parser) {
    // Files that were joined end to end keep their byte order marks.
    json_skip_word(parser, "\uFEFF");
    if (next_token(parser) != '{') {
        json_expected(parser, "a document, which starts with `{`");
        return false;
    }
    const char *opening = parser->rest;
    bson_type_t type = read_document(parser, 1);
    if (type == BSON_TYPE_EOD) {
        return false;
    }
    if (type != BSON_TYPE_DOCUMENT) {
        return JSON_FAIL(parser, opening, "this is Extended JSON for a single %s, not a document",
                         value_type_name((Value){.type = type}));
    }
    if (parser->deepest > MAX_JSON_LEVELS) {
        return refuse_depth(parser, opening);
    }
    if (parser->bson.size > MAX_DOCUMENT_BYTES) {
        return refuse_size(parser, opening);
    }
    next_token(parser);
    if (parser->rest < parser->end) {
        json_expected(parser, "the record to end with its document");
        return false;
    }
    return true;
}

Value json_parse(JsonParser *parser, const char *text, const char *end) {
    parser->rest = text;
    parser->end = end;
    parser->bson.size = 0;
    parser->deepest = 0;
    return read_record(parser) ? value_document(parser->bson.data) : (Value){};
}

void json_parser_release(JsonParser *parser) {
    buffer_release(&parser->bson);
    buffer_release(&parser->scratch);
}
