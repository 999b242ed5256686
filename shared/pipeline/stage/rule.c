#include "shared/pipeline/stage/rule.h"

#include "shared/pipeline/path.h"

// Up to here, comparing each name is faster than hashing one.
constexpr guint FEW_CHILDREN = 12;

static Rule *rule_new(Compiler *compiler, RuleAction action) {
    Rule *rule = COMPILER_NEW(compiler, Rule, 1);
    rule->action = action;
    if (action == RULE_DESCEND) {
        rule->children = compiler_own(compiler, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
        rule->by_name = compiler_own(compiler, g_hash_table_new(g_str_hash, g_str_equal),
                                     (GDestroyNotify)g_hash_table_unref);
    }
    return rule;
}

Rule *rule_new_root(Compiler *compiler) {
    return rule_new(compiler, RULE_DESCEND);
}

static Rule *add_child(Compiler *compiler, Rule *parent, const char *name, RuleAction action) {
    Rule *child = rule_new(compiler, action);
    child->name = name;
    child->name_length = (uint32_t)strlen(name);
    child->parent = parent;
    child->level = parent->level + 1;
    g_ptr_array_add(parent->children, child);
    g_hash_table_insert(parent->by_name, (char *)name, child);
    return child;
}

static void refuse_collision(const Rule *earlier, const void *at, Error *error) {
    g_autoptr(GString) path = g_string_new(earlier->name);
    for (const Rule *above = earlier->parent; above->parent; above = above->parent) {
        g_string_prepend(g_string_prepend_c(path, '.'), above->name);
    }
    error_set(error, ERROR_USAGE, at,
              "paths collide at `%s`; name a field once, either as a whole or by the fields inside it",
              path->str);
}

Rule *rule_add(Compiler *compiler, Rule *parent, const char *path, RuleAction action, const void *at,
               Error *error) {
    const char *const *parts = path_split(compiler, path, at, error);
    if (!parts) {
        return nullptr;
    }
    Rule *rule = parent;
    for (; *parts; parts++) {
        RuleAction wanted = parts[1] ? RULE_DESCEND : action;
        Rule *earlier = rule_child(rule, *parts, strlen(*parts));
        if (earlier && (earlier->action != RULE_DESCEND || wanted != RULE_DESCEND)) {
            refuse_collision(earlier, at, error);
            return nullptr;
        }
        if (rule->level == MAX_NESTING) {
            error_set(error, ERROR_USAGE, at, "fields may nest at most %d levels deep", MAX_NESTING);
            return nullptr;
        }
        rule = earlier ? earlier : add_child(compiler, rule, *parts, wanted);
    }
    return rule;
}

bool rule_add_computed(Compiler *compiler, Rule *parent, const Field *field, Error *error) {
    Rule *rule = rule_add(compiler, parent, field->name, RULE_COMPUTE, field->name, error);
    if (!rule) {
        return false;
    }
    for (Rule *above = rule; above; above = above->parent) {
        above->computes = true;
    }
    rule->spec = field->value;
    rule->expression = expression_compile(compiler, field->value, error);
    return rule->expression != nullptr;
}

Rule *rule_child(const Rule *parent, const char *name, size_t name_length) {
    if (parent->children->len > FEW_CHILDREN) {
        return g_hash_table_lookup(parent->by_name, name);
    }
    for (guint index = 0; index < parent->children->len; index++) {
        Rule *child = parent->children->pdata[index];
        if (child->name_length == name_length && child->name[0] == name[0] &&
            memcmp(child->name, name, name_length) == 0) {
            return child;
        }
    }
    return nullptr;
}
