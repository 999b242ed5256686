// The operators that look into an array, and build none.
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/logic/truth.h"
#include "shared/value/order.h"

static bool array_argument(const Listed *node, uint32_t index, const Scope *scope, Value *array,
                           Error *error) {
    return listed_argument(node, index, scope, array, error) &&
           expect_type(node->name, *array, BSON_TYPE_ARRAY, error);
}

static bool size(const Expression *self, const Scope *scope, Value *result, Error *error) {
    Value array;
    return array_argument((const Listed *)self, 0, scope, &array, error) &&
           result_int(scope, (int32_t)count_fields(array), result, error);
}

const Expression *size_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 1, 1, size, error);
}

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
    if (!array_argument(node, 0, scope, &array, error)) {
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
    return listed_argument(node, 0, scope, &sought, error) && array_argument(node, 1, scope, &array, error) &&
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

// A negative index counts from the end. Past either end the element is missing.
static Value element_at(Value array, int64_t index) {
    int64_t before = index < 0 ? index + count_fields(array) : index;
    FOR_EACH_FIELD (element, array) {
        if (before-- == 0) {
            return element.value;
        }
    }
    return (Value){};
}

static bool pick(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Listed *node = (const Listed *)self;
    bool computed = node->arguments.count == 2;
    Value array;
    Value position = {};
    if (!listed_argument(node, 0, scope, &array, error) ||
        (computed && !listed_argument(node, 1, scope, &position, error))) {
        return false;
    }
    if (argument_is_null(array) || (computed && argument_is_null(position))) {
        return result_null(result);
    }
    int64_t index = node->variant;
    if (!expect_type(node->name, array, BSON_TYPE_ARRAY, error) ||
        (computed && !expect_int(node->name, "the index", position, INT32_MIN, &index, error))) {
        return false;
    }
    *result = element_at(array, index);
    return true;
}

const Expression *element_at_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 2, 2, pick, error);
}

const Expression *end_element_compile(Compiler *compiler, const Call *call, Error *error) {
    return listed_compile(compiler, call, 1, 1, pick, error);
}
