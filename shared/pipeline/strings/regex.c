// `$regexMatch`, `$regexFind` and `$regexFindAll`.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

static bool read_pattern(const Operands *operands, PatternText *written, Error *error) {
    Value regex = operands->values[1];
    Value options = operands->values[2];
    if (regex.type == BSON_TYPE_UTF8 || regex.type == BSON_TYPE_REGEX) {
        *written = pattern_text_of(regex);
    } else if (!argument_is_null(regex)) {
        return FAIL(error, ERROR_ITEM, "`regex` must be a string or a regex, not %s", value_type_name(regex));
    }
    if (argument_is_null(options)) {
        return true;
    }
    if (written->options.length > 0) {
        return FAIL(error, ERROR_ITEM, "both `regex` and `options` give options; keep one");
    }
    return text_read(options, "`options`", &written->options, error) &&
           (!memchr(written->options.bytes, 0, written->options.length) ||
            FAIL(error, ERROR_ITEM, "`options` may not hold a NUL character"));
}

// `{match, idx, captures}` for the last search. `index` is in code points.
static bool append_match(Buffer *output, const Pattern *pattern, Text text, size_t index, Error *error) {
    size_t match = buffer_open_document(output);
    buffer_append_name(output, BSON_TYPE_UTF8, "match", strlen("match"));
    if (!text_append_string(output, pattern_group(pattern, text, 0), error)) {
        return false;
    }
    Number number = number_of_whole((int64_t)index);
    buffer_append_field(output, "idx", strlen("idx"), number_value(&number));
    buffer_append_name(output, BSON_TYPE_ARRAY, "captures", strlen("captures"));
    size_t captures = buffer_open_document(output);
    for (uint32_t group = 1; group <= pattern_group_count(pattern); group++) {
        Text capture = pattern_group(pattern, text, group);
        buffer_append_index(output, capture.bytes ? BSON_TYPE_UTF8 : BSON_TYPE_NULL, group - 1);
        if (capture.bytes && !text_append_string(output, capture, error)) {
            return false;
        }
    }
    buffer_close_document(output, captures);
    buffer_close_document(output, match);
    return true;
}

static size_t match_start(const Pattern *pattern, Text text) {
    return (size_t)(pattern_group(pattern, text, 0).bytes - text.bytes);
}

static bool describe_match(const Operands *operands, Text text, Value *result, Error *error) {
    size_t index = text_count_characters(text_between(text, 0, match_start(operands->pattern, text)));
    Buffer *output = scratch_take(operands->scope->scratch, error);
    if (!output || !append_match(output, operands->pattern, text, index, error)) {
        return false;
    }
    *result = value_document(output->data);
    return true;
}

// Goes on from a first search. As on the server, no later one starts at the very end.
static bool describe_matches(const Operands *operands, Text text, Search search, Value *result,
                             Error *error) {
    Pattern *pattern = operands->pattern;
    Buffer *output = scratch_take(operands->scope->scratch, error);
    if (!output) {
        return false;
    }
    size_t list = buffer_open_document(output);
    size_t start = 0;
    size_t index = 0;
    for (uint32_t count = 0; search == SEARCH_FOUND; count++) {
        index += text_count_characters(text_between(text, start, match_start(pattern, text)));
        start = match_start(pattern, text);
        buffer_append_index(output, BSON_TYPE_DOCUMENT, count);
        size_t next = start + pattern_group(pattern, text, 0).length;
        if (!append_match(output, pattern, text, index, error) ||
            !text_skip_characters(text, next == start, &next, error)) {
            return false;
        }
        search = next < text.length ? pattern_search(pattern, text, next, error) : SEARCH_NOTHING;
    }
    *result = buffer_close_document(output, list);
    result->type = BSON_TYPE_ARRAY;
    return search == SEARCH_NOTHING;
}

static bool apply(const Operands *operands, Value *result, Error *error) {
    PatternText written = {};
    Text text = {};
    if ((!operands->pattern_fixed && !read_pattern(operands, &written, error)) ||
        (written.source.bytes && !pattern_set(operands->pattern, written, error)) ||
        (!argument_is_null(operands->values[0]) &&
         !text_read(operands->values[0], "`input`", &text, error))) {
        return false;
    }
    Search search = text.bytes && (operands->pattern_fixed || written.source.bytes)
                        ? pattern_search(operands->pattern, text, 0, error)
                        : SEARCH_NOTHING;
    if (search != SEARCH_FOUND && search != SEARCH_NOTHING) {
        return false;
    }
    switch (operands->variant) {
    case REGEX_MATCH:
        return result_bool(search == SEARCH_FOUND, result);
    case REGEX_FIND:
        return search == SEARCH_FOUND ? describe_match(operands, text, result, error) : result_null(result);
    default:
        return describe_matches(operands, text, search, result, error);
    }
}

const Expression *regex_operator_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {apply,     {"input", "regex", "options"}, .least = 2,
                                        .most = 3, .read_pattern = read_pattern,  .last_pattern_argument = 2};
    return signature_compile(compiler, call, &SIGNATURE, error);
}
