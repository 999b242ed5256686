#include "shared/pipeline/logic/logic.h"

const Operator LOGIC_OPERATORS[] = {
    {"$eq", comparison_compile, IF_EQUAL, "whether two values are equal"},
    {"$ne", comparison_compile, IF_LESS | IF_GREATER, "whether two values differ"},
    {"$gt", comparison_compile, IF_GREATER, "whether the first value is greater"},
    {"$gte", comparison_compile, IF_GREATER | IF_EQUAL, "whether the first value is greater or equal"},
    {"$lt", comparison_compile, IF_LESS, "whether the first value is less"},
    {"$lte", comparison_compile, IF_LESS | IF_EQUAL, "whether the first value is less or equal"},
    {"$cmp", cmp_compile, 0, "-1, 0 or 1 as the first value is less, equal or greater"},
    {"$and", connective_compile, false, "whether all arguments are true"},
    {"$or", connective_compile, true, "whether any argument is true"},
    {"$not", not_compile, 0, "whether its argument is false"},
    {"$cond", cond_compile, 0, "`then` or `else`, as `if` is true or false"},
    {"$switch", switch_compile, 0,
     "the `then` of the first of `branches` whose `case` is true, else `default`"},
    {"$ifNull", if_null_compile, 0, "the first argument that is neither null nor missing, else the last"},
    {"$literal", literal_operator_compile, 0, "its argument as it is written, even `$5`"},
    {},
};
