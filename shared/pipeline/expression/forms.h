// The forms that an expression takes. To add an operator, write its file, declare it here, and give it a row
// in expression.c and the same in docs/operators.md. arguments.h and result.h have what operators share.
#pragma once

#include "shared/pipeline/expression/expression.h"

CompileExpression array_compile;      // [A, B]
CompileExpression object_compile;     // {a: A, b: B}
CompileExpression field_path_compile; // "$a.b", "$$ROOT.a"
CompileExpression literal_compile;    // 5, "text"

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

// Ends with `{}`.
extern const Operator OPERATORS[];

CompileOperator literal_operator_compile;

CompileOperator date_part_compile;
CompileOperator date_to_string_compile;
CompileOperator date_trunc_compile;
