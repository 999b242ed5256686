#include "shared/pipeline/arithmetic/calculation.h"

enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MOD,
    ABS,
    CEIL,
    FLOOR,
    ROUND,
    TRUNC,
    POW,
    SQRT,
    EXP,
    LN,
    LOG,
    LOG10,
    BIT_AND,
    BIT_OR,
    BIT_XOR,
    BIT_NOT
};

static const Formula FORMULAS[] = {
    [ADD] = {step_add, SHAPE_CHAIN, .widest = KIND_DATE, .start = 0},
    [SUBTRACT] = {step_subtract, SHAPE_TWO, .widest = KIND_DATE},
    [MULTIPLY] = {step_multiply, SHAPE_CHAIN, .widest = KIND_DECIMAL, .start = 1},
    [DIVIDE] = {step_divide, SHAPE_TWO, .widest = KIND_DECIMAL},
    [MOD] = {step_mod, SHAPE_TWO, .widest = KIND_DECIMAL},
    [ABS] = {step_abs, SHAPE_ONE, .widest = KIND_DECIMAL},
    [CEIL] = {step_ceil, SHAPE_ONE, .widest = KIND_DECIMAL},
    [FLOOR] = {step_floor, SHAPE_ONE, .widest = KIND_DECIMAL},
    [ROUND] = {step_round, SHAPE_ONE_OR_TWO, .widest = KIND_DECIMAL},
    [TRUNC] = {step_trunc, SHAPE_ONE_OR_TWO, .widest = KIND_DECIMAL},
    [POW] = {step_pow, SHAPE_TWO, .widest = KIND_DECIMAL},
    [SQRT] = {step_sqrt, SHAPE_ONE, .widest = KIND_DECIMAL},
    [EXP] = {step_exp, SHAPE_ONE, .widest = KIND_DECIMAL},
    [LN] = {step_ln, SHAPE_ONE, .widest = KIND_DECIMAL},
    [LOG] = {step_log, SHAPE_TWO, .widest = KIND_DECIMAL},
    [LOG10] = {step_log10, SHAPE_ONE, .widest = KIND_DECIMAL},
    [BIT_AND] = {step_bit_and, SHAPE_POOL, .widest = KIND_LONG, .start = -1},
    [BIT_OR] = {step_bit_or, SHAPE_POOL, .widest = KIND_LONG, .start = 0},
    [BIT_XOR] = {step_bit_xor, SHAPE_POOL, .widest = KIND_LONG, .start = 0},
    [BIT_NOT] = {step_bit_not, SHAPE_ONE, .widest = KIND_LONG},
};

static const Expression *compile(Compiler *compiler, const Call *call, Error *error) {
    return calculation_compile(compiler, call, &FORMULAS[call->variant], error);
}

const Operator ARITHMETIC_OPERATORS[] = {
    {"$add", compile, ADD, "the sum of numbers, or a date moved by that many milliseconds"},
    {"$subtract", compile, SUBTRACT, "the difference of two numbers or dates, or a date moved back"},
    {"$multiply", compile, MULTIPLY, "the product"},
    {"$divide", compile, DIVIDE, "the quotient, as a double or a decimal"},
    {"$mod", compile, MOD, "the remainder, with the sign of the first number"},
    {"$abs", compile, ABS, "the number without its sign"},
    {"$ceil", compile, CEIL, "the nearest whole number that is not less"},
    {"$floor", compile, FLOOR, "the nearest whole number that is not greater"},
    {"$round", compile, ROUND, "a number rounded to a decimal place; a half goes to the even digit"},
    {"$trunc", compile, TRUNC, "a number cut off at a decimal place"},
    {"$pow", compile, POW, "the first number to the power of the second"},
    {"$sqrt", compile, SQRT, "the square root"},
    {"$exp", compile, EXP, "e to that power"},
    {"$ln", compile, LN, "the natural logarithm"},
    {"$log", compile, LOG, "the logarithm of the first number to the base of the second"},
    {"$log10", compile, LOG10, "the logarithm to base 10"},
    {"$bitAnd", compile, BIT_AND, "the bits that are set in all the ints or longs"},
    {"$bitOr", compile, BIT_OR, "the bits that are set in any of them"},
    {"$bitXor", compile, BIT_XOR, "the bits that are set in an odd number of them"},
    {"$bitNot", compile, BIT_NOT, "an int or a long with every bit flipped"},
    {},
};
