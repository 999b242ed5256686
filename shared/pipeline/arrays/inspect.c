// The operators that test or search an array.
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/logic/truth.h"
#include "shared/value/order.h"

static bool is_array(const Expression *self, const Scope *scope, Value *result, Error *error) {
    return listed_argument((const Listed *)self, 0, scope, result, error) &&
           result_bool(result->type == BSON_TYPE_ARRAY, result);
}

const Expression *is_array_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 1, 1, is_array, error);
}

static bool quantify(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    bool settling = node->variant;
    Value array;
    if (!listed_array(node, 0, scope, &array, error)) {
        return false;
    }
    FOR_EACH_FIELD (element, array) {
        if (value_is_true(element.value) == settling) {
            return result_bool(settling, result);
        }
    }
    return result_bool(!settling, result);
}

const Expression *quantifier_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 1, 1, quantify, error);
}

// -1 if it is not among those from `start` up to `end`.
static int32_t find(Value array, Value sought, int64_t start, int64_t end) {
    Field element = {};
    for (int32_t index = 0; index < end && value_next_field(array, &element); index++) {
        if (index >= start && value_equal(element.value, sought)) {
            return index;
        }
    }
    return -1;
}

static bool is_in(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    Value sought;
    Value array;
    return listed_argument(node, 0, scope, &sought, error) && listed_array(node, 1, scope, &array, error) &&
           result_bool(find(array, sought, 0, INT32_MAX) >= 0, result);
}

const Expression *in_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 2, 2, is_in, error);
}

static bool index_of(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    Value array;
    if (!listed_argument(node, 0, scope, &array, error)) {
        return false;
    }
    if (argument_is_null(array)) {
        return result_null(result);
    }
    Value sought;
    int64_t start = 0;
    int64_t end = INT32_MAX;
    return expect_type(node->name, array, BSON_TYPE_ARRAY, error) &&
           listed_argument(node, 1, scope, &sought, error) &&
           listed_int(node, 2, "the start", 0, scope, &start, error) &&
           listed_int(node, 3, "the end", 0, scope, &end, error) &&
           result_int(scope, find(array, sought, start, end), result, error);
}

const Expression *index_of_array_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 2, 4, index_of, error);
}
