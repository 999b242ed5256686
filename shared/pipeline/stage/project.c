// `$project`. It either excludes fields, or includes and computes them; only `_id` may go against the rest.
#include "shared/pipeline/path.h"
#include "shared/pipeline/stage/reshape.h"
#include "shared/value/number.h"

// The first field on each side, not counting a plain `_id`.
typedef struct {
    const char *included;
    const char *excluded;
} Sides;

static RuleAction action_of(Value spec) {
    if (spec.type == BSON_TYPE_BOOL) {
        return value_integer(spec) ? RULE_KEEP : RULE_DROP;
    }
    if (value_is_number(spec)) {
        return number_is_zero(spec) ? RULE_DROP : RULE_KEEP;
    }
    const char *name = expression_operator(spec);
    return spec.type == BSON_TYPE_DOCUMENT && (!name || path_starts_in_db_ref(name)) ? RULE_DESCEND
                                                                                     : RULE_COMPUTE;
}

static bool take_side(Sides *sides, const char *name, RuleAction action, Error *error) {
    const char **side = action == RULE_DROP ? &sides->excluded : &sides->included;
    *side = *side ? *side : name;
    if (sides->included && sides->excluded) {
        return FAIL_AT(error, name,
                       "cannot both exclude `%s` and include or compute `%s`; use a separate `$unset`, or "
                       "`$literal` for a constant number or bool",
                       sides->excluded, sides->included);
    }
    return true;
}

static bool add_fields(Compiler *compiler, Rule *parent, const Field *outer, Sides *sides, Error *error) {
    if (outer->value.type != BSON_TYPE_DOCUMENT || value_empty(outer->value)) {
        return FAIL_AT(error, outer->name, "`%s` needs an object with at least one field", outer->name);
    }
    FOR_EACH_FIELD (field, outer->value) {
        RuleAction action = action_of(field.value);
        if (action == RULE_COMPUTE) {
            if (!take_side(sides, field.name, action, error) ||
                !rule_add_computed(compiler, parent, &field, error)) {
                return false;
            }
            continue;
        }
        Rule *rule = rule_add(compiler, parent, field.name, action, field.name, error);
        if (!rule) {
            return false;
        }
        bool is_id = !parent->parent && g_str_equal(field.name, "_id");
        if (action == RULE_DESCEND ? !add_fields(compiler, rule, &field, sides, error)
                                   : !is_id && !take_side(sides, field.name, action, error)) {
            return false;
        }
    }
    return true;
}

Stage *project_compile(Compiler *compiler, const Field *call, Error *error) {
    Rule *root = rule_new_root(compiler);
    Sides sides = {};
    if (!add_fields(compiler, root, call, &sides, error)) {
        return nullptr;
    }
    const Rule *id = rule_child(root, "_id", strlen("_id"));
    if (!id && !rule_add(compiler, root, "_id", RULE_KEEP, call->name, error)) {
        return nullptr;
    }
    bool excludes = sides.excluded || (!sides.included && id && id->action == RULE_DROP);
    return reshape_new(compiler, root, excludes ? OTHERS_KEPT : OTHERS_DROPPED);
}
