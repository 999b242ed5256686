// The variables that `$let`, `$map` and the like define. No expression is evaluated within itself, so each
// variable needs only one place for its value, and its uses point there.
#pragma once

#include "shared/pipeline/expression/expression.h"

// Set it before evaluating an expression in its scope.
struct Binding {
    const char *name;
    Value value;
    Binding *outer;
    bool is_element; // of a loop, and the outermost of its variables
    uint64_t runs;   // how often that loop has started
};

// Brings a variable into scope, until `compiler->bindings` is put back. An error points to `at`.
Binding *variable_define(Compiler *compiler, const char *name, const void *at, Error *error);

// The innermost of that name, or nullptr.
const Binding *variable_find(const Compiler *compiler, const char *name);

// Refuses a name that is neither built in nor in scope.
void variable_refuse(const Compiler *compiler, const char *name, const void *at, Error *error);

// The element of the outermost loop in scope throughout which `expression` keeps its value. It is nullptr if
// there is none, or the expression is no field path.
const Binding *field_path_steady_loop(const Compiler *compiler, const Expression *expression);
