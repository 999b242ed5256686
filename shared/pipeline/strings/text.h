// What the string operators share.
#pragma once

#include "shared/pipeline/expression/arguments.h"
#include "shared/pipeline/strings/pattern.h"

constexpr uint32_t MAX_OPERANDS = 4;

// The values of an operator's arguments for one item.
typedef struct {
    Value values[MAX_OPERANDS]; // missing past `count`
    uint32_t count;
    int variant;
    Pattern *pattern;   // of an operator that can take one
    bool pattern_fixed; // it is a constant, and has been set
    const Scope *scope;
} Operands;

typedef bool ApplyOperator(const Operands *operands, Value *result, Error *error);

typedef struct {
    ApplyOperator *apply;
    const char *names[MAX_OPERANDS]; // of the arguments, unless they are positional
    uint32_t least;                  // those that are required come first
    uint32_t most;
    bool null_ends; // a null first argument makes the result null before the others are worked out

    // For an operator whose second argument can be a pattern. Given constants, it fills in `written` unless
    // they make none.
    bool (*read_pattern)(const Operands *operands, PatternText *written, Error *error);
    uint32_t last_pattern_argument;
} Signature;

const Expression *signature_compile(Compiler *compiler, const Call *call, const Signature *signature,
                                    Error *error);

// A string, and no other type. `role` names the argument in an error.
bool text_read(Value value, const char *role, Text *text, Error *error);

// Also the spelling of a number, a date, a symbol or code; null and missing are empty.
bool text_coerce(const Scope *scope, Value value, Text *text, Error *error);

// A whole number from 0 to the greatest int.
bool text_read_index(Value value, const char *role, size_t *index, Error *error);

// The bytes in the character that starts with `lead`, or 0 if none starts so.
static inline size_t character_size(char lead) {
    int ones = __builtin_clz(~((uint32_t)(uint8_t)lead << 24));
    return ones == 0 ? 1 : ones == 1 || ones > 4 ? 0 : (size_t)ones;
}

size_t text_count_characters(Text text);

// Moves `offset` on by `count` characters, or to the end. It fails on a byte that starts none.
bool text_skip_characters(Text text, size_t count, size_t *offset, Error *error);

// These fail if the output grows too large.
bool text_append(Buffer *output, Text text, Error *error);
bool text_append_string(Buffer *output, Text text, Error *error); // with its length and its NUL

bool result_text(const Scope *scope, Text text, Value *result, Error *error);

typedef enum {
    DECIMALS_CUT,
    DECIMALS_ROUNDED
} DecimalFractions;

// False for what is no number or does not fit. A double's fraction is always cut.
bool number_to_long(Value number, DecimalFractions fractions, int64_t *whole);

enum {
    IN_BYTES,
    IN_CHARACTERS
};
enum {
    TO_LOWER,
    TO_UPPER
};
enum {
    TRIM_LEFT = 1,
    TRIM_RIGHT = 2
};
enum {
    REPLACE_ONE,
    REPLACE_ALL
};
enum {
    REGEX_MATCH,
    REGEX_FIND,
    REGEX_FIND_ALL
};

CompileOperator concat_compile, change_case_compile, compare_caseless_compile, substring_compile,
    string_length_compile, string_index_compile, trim_compile, split_compile, replace_compile,
    regex_operator_compile;
