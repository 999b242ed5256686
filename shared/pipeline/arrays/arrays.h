// The operators on arrays, and what they share.
#pragma once

#include "shared/pipeline/expression/arguments.h"

typedef bool Evaluate(const Expression *self, const Scope *scope, Value *result, Error *error);

// An operator with a list of arguments, which it evaluates as it needs them.
typedef struct {
    Expression base;
    const char *name;
    int variant;
    Arguments arguments;
} Listed;

const Expression *listed_compile(Compiler *compiler, const Call *call, uint32_t least, uint32_t most,
                                 Evaluate *evaluate, Error *error);

static inline bool listed_argument(const Listed *node, uint32_t index, const Scope *scope, Value *value,
                                   Error *error) {
    const Expression *argument = node->arguments.items[index];
    return argument->evaluate(argument, scope, value, error);
}

typedef bool Visit(const Listed *node, Value operand, void *context, Error *error);

// Visits each argument, or each element if the only argument is an array. They stay in scratch.
bool listed_visit(const Listed *node, const Scope *scope, Visit *visit, void *context, Error *error);

// These fail the item. `name` is the operator's, and `role` says which argument it is.
bool expect_type(const char *name, Value value, bson_type_t type, Error *error);
bool expect_int(const char *name, const char *role, Value value, int32_t least, int64_t *number,
                Error *error);

// An argument that must be an array.
bool listed_array(const Listed *node, uint32_t index, const Scope *scope, Value *array, Error *error);

// An argument through expect_int. `number` keeps its default if the argument is left out.
bool listed_int(const Listed *node, uint32_t index, const char *role, int32_t least, const Scope *scope,
                int64_t *number, Error *error);

typedef enum {
    STATISTIC_SUM,
    STATISTIC_AVG,
    STATISTIC_STD_DEV_POP,
    STATISTIC_STD_DEV_SAMP,
} Statistic;

CompileOperator map_compile, filter_compile, reduce_compile;
CompileOperator size_compile, is_array_compile, in_compile, index_of_array_compile, element_at_compile;
CompileOperator end_element_compile; // the variant is the index: 0 or -1
CompileOperator quantifier_compile;  // the variant is the truth of an element that settles it
CompileOperator slice_compile, concat_arrays_compile, reverse_array_compile, range_compile;
CompileOperator statistic_compile; // the variant is a Statistic
CompileOperator extreme_compile;   // the variant is -1 for the least, and 1 for the greatest
