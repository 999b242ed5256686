#include "shared/pipeline/arrays/arrays.h"

const Expression *listed_compile(Compiler *compiler, const Call *call, uint32_t least, uint32_t most,
                                 Evaluate *evaluate, Error *error) {
    Listed *node = COMPILER_NEW(compiler, Listed, 1);
    *node = (Listed){.base = {evaluate}, .name = call->name, .variant = call->variant};
    return arguments_positional(compiler, call, least, most, &node->arguments, error) ? &node->base : nullptr;
}

bool listed_visit(const Listed *node, const Scope *scope, Visit *visit, void *context, Error *error) {
    for (uint32_t index = 0; index < node->arguments.count; index++) {
        Value value;
        if (!listed_argument(node, index, scope, &value, error)) {
            return false;
        }
        if (node->arguments.count == 1 && value.type == BSON_TYPE_ARRAY) {
            FOR_EACH_FIELD (element, value) {
                if (!visit(node, element.value, context, error)) {
                    return false;
                }
            }
        } else if (!visit(node, value, context, error)) {
            return false;
        }
    }
    return true;
}

bool expect_type(const char *name, Value value, bson_type_t type, Error *error) {
    return value.type == type ||
           FAIL(error, ERROR_ITEM, "%s: expected %s %s, not %s", name, type == BSON_TYPE_UTF8 ? "a" : "an",
                value_type_name((Value){.type = type}), value_type_name(value));
}

bool expect_int(const char *name, const char *role, Value value, int32_t least, int64_t *number,
                Error *error) {
    if (argument_whole_number(value, number, error) && *number >= least && *number <= INT32_MAX) {
        return true;
    }
    g_autofree char *excerpt = value_missing(value) ? g_strdup("missing") : value_excerpt(value);
    return FAIL(error, ERROR_ITEM, "%s: %s must be a whole number from %d to %d, not %s", name, role, least,
                INT32_MAX, excerpt);
}

bool listed_int(const Listed *node, uint32_t index, const char *role, int32_t least, const Scope *scope,
                int64_t *number, Error *error) {
    Value value;
    return index >= node->arguments.count || (listed_argument(node, index, scope, &value, error) &&
                                              expect_int(node->name, role, value, least, number, error));
}

bool listed_array(const Listed *node, uint32_t index, const Scope *scope, Value *array, Error *error) {
    return listed_argument(node, index, scope, array, error) &&
           expect_type(node->name, *array, BSON_TYPE_ARRAY, error);
}
