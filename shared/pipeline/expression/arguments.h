// The arguments of operators: compiling them, and reading their values.
#pragma once

#include "shared/pipeline/expression/forms.h"

typedef struct {
    const Expression **items;
    uint32_t count;
} Arguments;

// `[A, B]`, or a bare `A` for `[A]`. `most` is UINT32_MAX for no limit.
bool arguments_positional(Compiler *compiler, const Call *call, uint32_t least, uint32_t most,
                          Arguments *arguments, Error *error);

// Turns a value that is neither null nor missing into what the operator works with. It fails as ERROR_ITEM.
typedef bool ReadOption(Value value, void *into, Error *error);

// An argument that is usually a constant, such as a unit or a time zone. A constant is read once, when it is
// compiled, and a bad one is refused then. `into` keeps its default if the argument is left out.
typedef struct {
    ReadOption *read;
    void *into;
    const char *name;
    const Expression *computed; // nullptr if there is nothing to do for each item
} Option;

typedef struct {
    const char *name;
    bool required;
    const Expression **expression; // where it goes; left alone if it is not given
    Option *option;                // instead of `expression`; the caller has set `read` and `into`
} NamedArgument;

// `{name: A, other: B}`. The list ends with `{}`. An argument with neither an expression nor an option is
// left for the caller to read. An argument with neither `expression` nor `option` is
// left for the caller to read.
bool arguments_named(Compiler *compiler, const Call *call, const NamedArgument *arguments, Error *error);

// Brings `option->into` up to date for the item, or sets `*is_null`. Does nothing once that is set.
bool option_evaluate(const Option *option, const Scope *scope, bool *is_null, Error *error);

static inline bool argument_is_null(Value value) {
    return value_missing(value) || value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED;
}

// A string that holds no NUL, such as a name; else nullptr.
const char *argument_word(Value value, Error *error);

// A number of any type that a long holds exactly.
bool argument_whole_number(Value value, int64_t *number, Error *error);
