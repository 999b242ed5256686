// An aggregation expression, compiled to a tree. Each kind of node is a struct that starts with an
// Expression.
#pragma once

#include "shared/pipeline/compiler.h"
#include "shared/pipeline/scratch.h"

// What an expression is evaluated against.
typedef struct {
    Value root;
    Scratch *scratch;
} Scope;

typedef struct Expression Expression;
struct Expression {
    // The result may be missing. It lies in the root, the definition, or scratch that the caller rewinds.
    bool (*evaluate)(const Expression *self, const Scope *scope, Value *result, Error *error);
};

typedef const Expression *CompileExpression(Compiler *compiler, Value spec, Error *error);

// Any expression.
CompileExpression expression_compile;

// The name in a `spec` of the form `{$operator: ...}`, else nullptr.
const char *expression_operator(Value spec);

// Evaluates, and appends the result as a field. A missing one appends nothing.
bool expression_append_field(const Expression *expression, const Scope *scope, const char *name,
                             size_t name_length, Buffer *output, Error *error);
