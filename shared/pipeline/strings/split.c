// `$split`, `$replaceOne` and `$replaceAll`, which cut a text where a string or a regex is found.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

typedef struct {
    Text text;
    Text token;
    Pattern *pattern; // instead of `token`
    size_t offset;    // from which to search
    size_t kept;      // where the last match ended
} Cutter;

static bool read_pattern(const Operands *operands, PatternText *written, Error *) {
    if (operands->values[1].type == BSON_TYPE_REGEX) {
        *written = pattern_text_of(operands->values[1]);
    }
    return true;
}

static bool check_sought(Value sought, const char *role, Error *error) {
    return sought.type == BSON_TYPE_UTF8 || sought.type == BSON_TYPE_REGEX ||
           FAIL(error, ERROR_ITEM, "%s must be a string or a regex, not %s", role, value_type_name(sought));
}

static bool cutter_start(Cutter *cutter, const Operands *operands, Error *error) {
    Value sought = operands->values[1];
    if (sought.type == BSON_TYPE_UTF8) {
        cutter->token = text_of(sought);
        return true;
    }
    cutter->pattern = operands->pattern;
    return operands->pattern_fixed || pattern_set(cutter->pattern, pattern_text_of(sought), error);
}

// `piece` is the text before the next match or, if there is none, the rest.
static bool cutter_next(Cutter *cutter, Text *piece, bool *found, Error *error) {
    Text text = cutter->text;
    Text match = {.length = cutter->token.length};
    if (cutter->offset <= text.length && !cutter->pattern) {
        match.bytes = memmem(text.bytes + cutter->offset, text.length - cutter->offset, cutter->token.bytes,
                             cutter->token.length);
    } else if (cutter->offset <= text.length) {
        Search search = pattern_search(cutter->pattern, text, cutter->offset, error);
        if (search != SEARCH_FOUND && search != SEARCH_NOTHING) {
            return false;
        }
        match = search == SEARCH_FOUND ? pattern_group(cutter->pattern, text, 0) : match;
    }
    *found = match.bytes != nullptr;
    size_t start = *found ? (size_t)(match.bytes - text.bytes) : text.length;
    *piece = text_between(text, cutter->kept, start);
    cutter->kept = start + match.length;
    // After an empty match the server steps over a byte, or with a regex over as many as there are in the
    // character from which it searched.
    size_t step =
        cutter->pattern && cutter->offset < text.length ? character_size(text.bytes[cutter->offset]) : 1;
    cutter->offset = match.length > 0 ? cutter->kept : start + step;
    return true;
}

static bool append_piece(Buffer *output, uint32_t *count, Text piece, Error *error) {
    buffer_append_index(output, BSON_TYPE_UTF8, (*count)++);
    return text_append_string(output, piece, error);
}

static bool append_pieces(Buffer *output, Cutter *cutter, Error *error) {
    uint32_t groups = cutter->pattern ? pattern_group_count(cutter->pattern) : 0;
    uint32_t count = 0;
    for (bool found = true; found;) {
        Text piece;
        if (!cutter_next(cutter, &piece, &found, error) || !append_piece(output, &count, piece, error)) {
            return false;
        }
        for (uint32_t group = 1; found && group <= groups; group++) {
            if (!append_piece(output, &count, pattern_group(cutter->pattern, cutter->text, group), error)) {
                return false;
            }
        }
    }
    return true;
}

static bool split(const Operands *operands, Value *result, Error *error) {
    if (argument_is_null(operands->values[0]) || argument_is_null(operands->values[1])) {
        return result_null(result);
    }
    Cutter cutter = {};
    Buffer *output = scratch_take(operands->scope->scratch, error);
    if (!output || !text_read(operands->values[0], "the input", &cutter.text, error) ||
        !check_sought(operands->values[1], "the separator", error) ||
        !cutter_start(&cutter, operands, error)) {
        return false;
    }
    if (!cutter.pattern && cutter.token.length == 0) {
        return FAIL(error, ERROR_ITEM, "the separator may not be empty");
    }
    size_t start = buffer_open_document(output);
    if (!append_pieces(output, &cutter, error)) {
        return false;
    }
    *result = buffer_close_document(output, start);
    result->type = BSON_TYPE_ARRAY;
    return true;
}

const Expression *split_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {split, .least = 2, .most = 2, .read_pattern = read_pattern,
                                        .last_pattern_argument = 1};
    return signature_compile(compiler, call, &SIGNATURE, error);
}

static bool replace(const Operands *operands, Value *result, Error *error) {
    const Value *values = operands->values;
    Cutter cutter = {};
    Text replacement = {};
    // Here no null hides a bad argument.
    if ((!argument_is_null(values[0]) && !text_read(values[0], "`input`", &cutter.text, error)) ||
        (!argument_is_null(values[1]) && !check_sought(values[1], "`find`", error)) ||
        (!argument_is_null(values[2]) && !text_read(values[2], "`replacement`", &replacement, error))) {
        return false;
    }
    if (!cutter.text.bytes || argument_is_null(values[1]) || !replacement.bytes) {
        return result_null(result);
    }
    Buffer *output = result_open_string(operands->scope, error);
    if (!output || !cutter_start(&cutter, operands, error)) {
        return false;
    }
    for (bool found = true; found;) {
        Text piece;
        if (!cutter_next(&cutter, &piece, &found, error) || !text_append(output, piece, error) ||
            (found && !text_append(output, replacement, error))) {
            return false;
        }
        if (operands->variant == REPLACE_ONE) {
            cutter.offset = SIZE_MAX;
        }
    }
    *result = result_close_string(output);
    return true;
}

const Expression *replace_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {
        replace,   {"input", "find", "replacement"}, .least = 3,
        .most = 3, .read_pattern = read_pattern,     .last_pattern_argument = 1};
    return signature_compile(compiler, call, &SIGNATURE, error);
}
