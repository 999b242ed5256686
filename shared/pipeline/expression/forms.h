// The forms that an expression takes. To add an operator, write its file, declare it here, and give it a row
// in expression.c.
#pragma once

#include "shared/pipeline/expression/expression.h"

CompileExpression array_compile;      // [A, B]
CompileExpression object_compile;     // {a: A, b: B}
CompileExpression field_path_compile; // "$a.b", "$$ROOT.a"

// Operators, whose `spec` is what follows their name.
CompileExpression literal_compile;
