// The operators that compare, combine and choose.
#pragma once

#include "shared/pipeline/expression/arguments.h"

// A comparison's variant is the set of outcomes for which it is true.
enum {
    IF_LESS = 1,
    IF_EQUAL = 2,
    IF_GREATER = 4
};

CompileOperator comparison_compile;
CompileOperator cmp_compile;
CompileOperator connective_compile; // its variant is the truth that decides: false for `$and`
CompileOperator not_compile;
CompileOperator cond_compile;
CompileOperator switch_compile;
CompileOperator if_null_compile;
