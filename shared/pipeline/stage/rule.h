// What `$set`, `$unset` and `$project` compile to: a tree of rules, one for each field that the stage names.
// `{"a.b": 1}` and `{a: {b: 1}}` give the same tree.
#pragma once

#include "shared/pipeline/expression/expression.h"

typedef enum {
    RULE_DESCEND,
    RULE_KEEP,
    RULE_DROP,
    RULE_COMPUTE,
} RuleAction;

typedef struct Rule Rule;
struct Rule {
    const char *name;
    uint32_t name_length;
    RuleAction action;
    Rule *parent;
    int level;
    bool computes; // it or a rule below it is RULE_COMPUTE

    // RULE_COMPUTE:
    Value spec;
    const Expression *expression;

    // RULE_DESCEND:
    GPtrArray *children; // in the order of their first mention
    GHashTable *by_name;

    // A child has met its field in the document in hand if its `visit` equals its parent's `visits`.
    uint64_t visits;
    uint64_t visit;
};

Rule *rule_new_root(Compiler *compiler);

// Adds a rule at a dotted `path` below `parent`, and refuses one that collides with an earlier rule. Only
// RULE_DESCEND may be added twice. An error points to `at`.
Rule *rule_add(Compiler *compiler, Rule *parent, const char *path, RuleAction action, const void *at,
               Error *error);

// Adds a RULE_COMPUTE from a path and its expression.
bool rule_add_computed(Compiler *compiler, Rule *parent, const Field *field, Error *error);

// `name` ends in a NUL.
Rule *rule_child(const Rule *parent, const char *name, size_t name_length);
