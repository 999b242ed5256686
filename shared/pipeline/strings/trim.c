// `$trim`, `$ltrim` and `$rtrim`.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

constexpr size_t MAX_CHARS_BYTES = 4096; // the server's limit

static const char WHITE_SPACE[] = " \t\n\r\v\f\0\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
                                  "\u2008\u2009\u200a";

static bool read_chars(Value value, Text *chars, Error *error) {
    if (!text_read(value, "`chars`", chars, error)) {
        return false;
    }
    if (chars->length > MAX_CHARS_BYTES) {
        return FAIL(error, ERROR_ITEM, "`chars` may have at most %zu bytes", MAX_CHARS_BYTES);
    }
    // With the string's NUL, so that a character that is cut short does not end in the right place.
    Text ended = {chars->bytes, chars->length + 1};
    size_t end = 0;
    return (text_skip_characters(ended, text_count_characters(*chars), &end, error) &&
            end == chars->length) ||
           FAIL(error, ERROR_ITEM, "`chars` is not valid UTF-8");
}

// In UTF-8, a whole character is never found within another.
static bool is_among(Text character, Text chars) {
    return character.length > 0 && character.length == character_size(character.bytes[0]) &&
           memmem(chars.bytes, chars.length, character.bytes, character.length);
}

static Text trim_left(Text text, Text chars) {
    while (text.length > 0) {
        size_t size = MIN(character_size(text.bytes[0]), text.length);
        if (!is_among(text_between(text, 0, size), chars)) {
            break;
        }
        text = text_between(text, size, text.length);
    }
    return text;
}

static Text trim_right(Text text, Text chars) {
    while (text.length > 0) {
        size_t start = text.length - 1;
        while (start > 0 && is_continuation_byte(text.bytes[start])) {
            start--;
        }
        if (!is_among(text_between(text, start, text.length), chars)) {
            break;
        }
        text.length = start;
    }
    return text;
}

static bool trim(const Operands *operands, Value *result, Error *error) {
    Text text;
    Text chars = {WHITE_SPACE, sizeof WHITE_SPACE - 1};
    if (!text_read(operands->values[0], "`input`", &text, error)) {
        return false;
    }
    if (operands->count > 1 && argument_is_null(operands->values[1])) {
        return result_null(result);
    }
    if (operands->count > 1 && !read_chars(operands->values[1], &chars, error)) {
        return false;
    }
    text = operands->variant & TRIM_LEFT ? trim_left(text, chars) : text;
    text = operands->variant & TRIM_RIGHT ? trim_right(text, chars) : text;
    return result_text(operands->scope, text, result, error);
}

const Expression *trim_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {trim, {"input", "chars"}, .least = 1, .most = 2, .null_ends = true};
    return signature_compile(compiler, call, &SIGNATURE, error);
}
