// The forms that an expression takes. Operators come in families, each with a folder, a table and a page
// under docs/operators. To add one, write its file and give it a row in both. arguments.h and result.h have
// what they share.
#pragma once

#include "shared/pipeline/expression/expression.h"

CompileExpression array_compile;      // [A, B]
CompileExpression object_compile;     // {a: A, b: B}
CompileExpression field_path_compile; // "$a.b", "$$ROOT.a"
CompileExpression literal_compile;    // 5, "text"

const Expression *current_compile(Compiler *compiler); // "$$CURRENT"

// Whether an expression is a constant or a `$literal`, and if so its value, which may be missing.
bool expression_constant(const Expression *expression, Value *value);

// `{name: spec}`. Both lie in the definition, so either can be an error's place.
typedef struct {
    const char *name;
    Value spec;
    int variant; // from the operator's row
} Call;

typedef const Expression *CompileOperator(Compiler *compiler, const Call *call, Error *error);

typedef struct {
    const char *name;
    CompileOperator *compile;
    int variant; // tells apart the operators that share `compile`
    const char *meaning;
} Operator;

// Each table ends with `{}`.
extern const Operator ARITHMETIC_OPERATORS[], LOGIC_OPERATORS[], STRING_OPERATORS[], DATE_OPERATORS[],
    TYPE_OPERATORS[], ARRAY_OPERATORS[], OBJECT_OPERATORS[];

typedef struct {
    const char *name; // of its folder and its page
    const Operator *operators;
} Family;

extern const Family FAMILIES[];

CompileOperator literal_operator_compile;
