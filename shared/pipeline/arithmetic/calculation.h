// The node that every arithmetic operator compiles to. It deals with arguments, null and wrong types, and
// leaves the arithmetic to a step.
#pragma once

#include "shared/pipeline/arithmetic/operand.h"
#include "shared/pipeline/expression/forms.h"

typedef enum {
    SHAPE_ONE,
    SHAPE_TWO,        // both are evaluated, and a null in either hides a wrong type in the other
    SHAPE_ONE_OR_TWO, // the second is 0 if it is left out, and is not evaluated after a null
    SHAPE_CHAIN,      // any number, taken from the left until one is null
    SHAPE_POOL,       // the same, but constants come last
} Shape;

typedef struct {
    Step *step;
    Shape shape;
    Kind widest;   // that it takes
    int64_t start; // of a chain
} Formula;

const Expression *calculation_compile(Compiler *compiler, const Call *call, const Formula *formula,
                                      Error *error);
