// `$set`, also called `$addFields`.
#include "shared/pipeline/path.h"
#include "shared/pipeline/stage/reshape.h"

// `{a: {b: 1}}` sets `a.b` and keeps the rest of `a`, but `{a: {}}` replaces it.
static bool names_inner_fields(Value spec) {
    return spec.type == BSON_TYPE_DOCUMENT && !value_empty(spec) && !expression_operator(spec);
}

static bool add_fields(Compiler *compiler, Rule *parent, Value spec, Error *error) {
    FOR_EACH_FIELD (field, spec) {
        if (parent->parent && field.name[0] == '$') {
            return FAIL_AT(error, field.name, "the operator `%s` must be alone in its object", field.name);
        }
        if (parent->parent && !path_check_name(&field, error)) {
            return false;
        }
        if (names_inner_fields(field.value)) {
            Rule *rule = rule_add(compiler, parent, field.name, RULE_DESCEND, field.name, error);
            if (!rule || !add_fields(compiler, rule, field.value, error)) {
                return false;
            }
        } else if (!rule_add_computed(compiler, parent, &field, error)) {
            return false;
        }
    }
    return true;
}

Stage *set_compile(Compiler *compiler, const Field *call, Error *error) {
    if (call->value.type != BSON_TYPE_DOCUMENT) {
        error_set(error, ERROR_USAGE, call->name, "expected an object of fields and their values, not %s",
                  value_type_name(call->value));
        return nullptr;
    }
    Rule *root = rule_new_root(compiler);
    return add_fields(compiler, root, call->value, error) ? reshape_new(compiler, root, OTHERS_KEPT)
                                                          : nullptr;
}
