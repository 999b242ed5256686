// `$toLower`, `$toUpper` and `$strcasecmp`, which know the case of ASCII letters alone.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/strings/text.h"

// `first` is 'a' or 'A'.
static uint8_t swap_case_from(char first, char byte) {
    return (uint8_t)((uint8_t)(byte - first) < 26 ? byte ^ ('a' - 'A') : byte);
}

static bool change_case(const Operands *operands, Value *result, Error *error) {
    Text text;
    Buffer *output = result_open_string(operands->scope, error);
    if (!output || !text_coerce(operands->scope, operands->values[0], &text, error)) {
        return false;
    }
    char first = operands->variant == TO_UPPER ? 'a' : 'A';
    uint8_t *changed = buffer_extend(output, text.length);
    for (size_t index = 0; index < text.length; index++) {
        changed[index] = swap_case_from(first, text.bytes[index]);
    }
    *result = result_close_string(output);
    return true;
}

const Expression *change_case_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {change_case, .least = 1, .most = 1};
    return signature_compile(compiler, call, &SIGNATURE, error);
}

static bool compare_caseless(const Operands *operands, Value *result, Error *error) {
    Text left;
    Text right;
    if (!text_coerce(operands->scope, operands->values[0], &left, error) ||
        !text_coerce(operands->scope, operands->values[1], &right, error)) {
        return false;
    }
    int order = 0;
    for (size_t index = 0; order == 0 && index < MIN(left.length, right.length); index++) {
        order = swap_case_from('a', left.bytes[index]) - swap_case_from('a', right.bytes[index]);
    }
    return result_int(operands->scope, order ? THREE_WAY(order, 0) : THREE_WAY(left.length, right.length),
                      result, error);
}

const Expression *compare_caseless_compile(Compiler *compiler, const Call *call, Error *error) {
    static const Signature SIGNATURE = {compare_caseless, .least = 2, .most = 2};
    return signature_compile(compiler, call, &SIGNATURE, error);
}
