// `$eq`, `$ne`, `$gt`, `$gte`, `$lt`, `$lte`, `$in` and `$nin`.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/query/clause.h"
#include "shared/value/number.h"
#include "shared/value/order.h"

#include <math.h>

typedef struct {
    Leaf base;
    Value bound;
    int passing;
    bool bound_is_nan;
} Comparison;

static bool is_nan(Value value) {
    if (value.type == BSON_TYPE_DECIMAL128) {
        return (value.data[15] & 0x7c) == 0x7c;
    }
    return value.type == BSON_TYPE_DOUBLE && isnan(number_double(value));
}

static bool is_text(Value value) {
    return value.type == BSON_TYPE_UTF8 || value.type == BSON_TYPE_SYMBOL;
}

// A bound admits only values of its own kind, but for the two that lie beyond all others.
static bool comparable(Value value, Value bound) {
    return value.type == bound.type || (value_is_number(value) && value_is_number(bound)) ||
           (is_text(value) && is_text(bound)) || bound.type == BSON_TYPE_MINKEY ||
           bound.type == BSON_TYPE_MAXKEY;
}

static Value null_if_missing(Value value) {
    return value_missing(value) ? null_value() : value;
}

static Verdict test_comparison(const Leaf *self, Value value, const Scope *, Error *) {
    const Comparison *node = (const Comparison *)self;
    value = null_if_missing(value);
    if (!comparable(value, node->bound) ||
        (value_is_number(node->bound) && is_nan(value) != node->bound_is_nan)) {
        return VERDICT_NO;
    }
    int order = value_compare(value, node->bound);
    return (node->passing & (order < 0 ? PASS_LESS : order > 0 ? PASS_GREATER : PASS_EQUAL)) != 0;
}

static bool check_defined(const Clause *clause, Value value, Error *error) {
    return value.type != BSON_TYPE_UNDEFINED ||
           FAIL_AT(error, clause->name, "a query cannot compare with undefined; use `$type: undefined`");
}

static const Query *refuse_regex(const Clause *clause, Error *error) {
    return REFUSE(error, clause->name, "`%s` cannot take a regex; use `$regex` or `$not`", clause->name);
}

const Query *query_comparison(Compiler *compiler, const Clause *clause, Error *error) {
    if (clause->operand.type == BSON_TYPE_REGEX && clause->variant != PASS_EQUAL) {
        return refuse_regex(clause, error);
    }
    Comparison *node = COMPILER_NEW(compiler, Comparison, 1);
    *node = (Comparison){leaf_of(clause, test_comparison), clause->operand, clause->variant,
                         is_nan(clause->operand)};
    return check_defined(clause, clause->operand, error) ? &node->base.base : nullptr;
}

const Query *query_not_equal(Compiler *compiler, const Clause *clause, Error *error) {
    return clause->operand.type == BSON_TYPE_REGEX
               ? refuse_regex(clause, error)
               : query_negate(compiler, query_comparison(compiler, clause, error));
}

typedef struct {
    Leaf base;
    GHashTable *values;
} Membership;

static guint hash_member(const void *value) {
    return (guint)value_hash(*(const Value *)value);
}

static gboolean members_equal(const void *left, const void *right) {
    return value_equal(*(const Value *)left, *(const Value *)right);
}

static Verdict test_membership(const Leaf *self, Value value, const Scope *, Error *) {
    value = null_if_missing(value);
    return g_hash_table_contains(((const Membership *)self)->values, &value) ? VERDICT_YES : VERDICT_NO;
}

const Query *query_in(Compiler *compiler, const Clause *clause, Error *error) {
    if (clause->operand.type != BSON_TYPE_ARRAY) {
        return REFUSE(error, clause->name, "`%s` needs a list, not %s", clause->name,
                      value_type_name(clause->operand));
    }
    uint32_t count = count_fields(clause->operand);
    Value *next = COMPILER_NEW(compiler, Value, count);
    Membership *node = COMPILER_NEW(compiler, Membership, 1);
    *node = (Membership){leaf_of(clause, test_membership), g_hash_table_new(hash_member, members_equal)};
    compiler_own(compiler, node->values, (GDestroyNotify)g_hash_table_unref);
    Junction *any = junction_new(compiler, JOIN_OR, count + 1);
    junction_add(any, &node->base.base);
    FOR_EACH_FIELD (element, clause->operand) {
        Clause member = *clause;
        member.operand = element.value;
        if (holds_operators(element.value)) {
            return REFUSE(error, element.value.data, "`%s` takes values, not the operator `%s`", clause->name,
                          expression_operator(element.value));
        }
        if (!check_defined(clause, element.value, error)) {
            return nullptr;
        }
        if (element.value.type != BSON_TYPE_REGEX) {
            *next = element.value;
            g_hash_table_add(node->values, next++);
        } else if (!junction_add(any, query_regex_value(compiler, &member, error))) {
            return nullptr;
        }
    }
    return junction_finish(any);
}

const Query *query_not_in(Compiler *compiler, const Clause *clause, Error *error) {
    return query_negate(compiler, query_in(compiler, clause, error));
}
