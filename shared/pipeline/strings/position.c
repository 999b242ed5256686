// `$substr`, `$strLen` and `$indexOf`, each in bytes and in code points.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

static bool cut_bytes(const Operands *operands, Text *text, Error *error) {
    int64_t start = 0;
    int64_t length = 0;
    if (!number_to_long(operands->values[1], DECIMALS_ROUNDED, &start) || start < 0) {
        return FAIL(error, ERROR_ITEM, "the start must be a number that fits a long, and not negative");
    }
    // A decimal that does not fit becomes the least long, as on the server, and so takes the rest.
    if (!number_to_long(operands->values[2], DECIMALS_ROUNDED, &length) &&
        operands->values[2].type != BSON_TYPE_DECIMAL128) {
        return FAIL(error, ERROR_ITEM, "the length must be a number that fits a long");
    }
    size_t first = MIN((size_t)start, text->length);
    size_t end = length < 0 ? text->length : MIN(first + (size_t)length, text->length);
    if ((first < text->length && is_continuation_byte(text->bytes[first])) ||
        (end < text->length && is_continuation_byte(text->bytes[end]))) {
        return FAIL(error, ERROR_ITEM, "bytes %zu to %zu cut a character in two; use `$substrCP`", first,
                    end);
    }
    *text = text_between(*text, first, end);
    return true;
}

static bool cut_characters(const Operands *operands, Text *text, Error *error) {
    size_t start = 0;
    size_t length = 0;
    size_t first = 0;
    if (!text_read_index(operands->values[1], "the start", &start, error) ||
        !text_read_index(operands->values[2], "the length", &length, error) ||
        !text_skip_characters(*text, start, &first, error)) {
        return false;
    }
    size_t end = first;
    if (!text_skip_characters(*text, length, &end, error)) {
        return false;
    }
    *text = text_between(*text, first, end);
    return true;
}

static bool substring(const Operands *operands, Value *result, Error *error) {
    Text text;
    return text_coerce(operands->scope, operands->values[0], &text, error) &&
           (operands->variant == IN_BYTES ? cut_bytes : cut_characters)(operands, &text, error) &&
           result_text(operands->scope, text, result, error);
}

const Expression *substring_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {substring, .least = 3, .most = 3};
    return signature_compile(compiler, call, &SIGNATURE, error);
}

static bool string_length(const Operands *operands, Value *result, Error *error) {
    Text text;
    if (!text_read(operands->values[0], "the argument", &text, error)) {
        return false;
    }
    size_t length = operands->variant == IN_BYTES ? text.length : text_count_characters(text);
    return result_int(operands->scope, (int32_t)length, result, error);
}

const Expression *string_length_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {string_length, .least = 1, .most = 1};
    return signature_compile(compiler, call, &SIGNATURE, error);
}

// The whole token must lie before `end`.
static int32_t find_bytes(Text text, Text token, size_t start, size_t end) {
    end = MIN(end, text.length);
    const char *found =
        start <= end ? memmem(text.bytes + start, end - start, token.bytes, token.length) : nullptr;
    return found ? (int32_t)(found - text.bytes) : -1;
}

// Here only the token's start must lie before `end`, and an empty one is not found at the end of any text
// but an empty one.
static bool find_characters(Text text, Text token, size_t start, size_t end, int32_t *index, Error *error) {
    size_t offset = 0;
    if (!text_skip_characters(text, SIZE_MAX, &(size_t){}, error) ||
        !text_skip_characters(text, start, &offset, error)) {
        return false;
    }
    int32_t found = find_bytes(text, token, offset, text.length);
    if (found < 0 || (size_t)found == text.length || is_continuation_byte(text.bytes[found])) {
        *index = found == 0 && start == 0 ? 0 : -1;
        return true;
    }
    size_t position = start + text_count_characters(text_between(text, offset, (size_t)found));
    *index = position < end ? (int32_t)position : -1;
    return true;
}

static bool string_index(const Operands *operands, Value *result, Error *error) {
    Text text;
    Text token;
    size_t start = 0;
    size_t end = SIZE_MAX;
    if (!text_read(operands->values[0], "the input", &text, error) ||
        !text_read(operands->values[1], "what is looked for", &token, error) ||
        (operands->count > 2 && !text_read_index(operands->values[2], "the start", &start, error)) ||
        (operands->count > 3 && !text_read_index(operands->values[3], "the end", &end, error))) {
        return false;
    }
    int32_t index = -1;
    if (operands->variant == IN_BYTES) {
        index = find_bytes(text, token, start, end);
    } else if (!find_characters(text, token, start, end, &index, error)) {
        return false;
    }
    return result_int(operands->scope, index, result, error);
}

const Expression *string_index_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {string_index, .least = 2, .most = 4, .null_ends = true};
    return signature_compile(compiler, call, &SIGNATURE, error);
}
