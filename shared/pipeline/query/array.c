// `$all`, `$elemMatch` and `$size`.
#include "shared/pipeline/expression/arguments.h"
#include "shared/pipeline/query/clause.h"

typedef struct {
    Leaf base;
    uint32_t count;
} Size;

static Verdict test_size(const Leaf *self, Value value, const Scope *, Error *) {
    return value.type == BSON_TYPE_ARRAY && count_fields(value) == ((const Size *)self)->count;
}

const Query *query_size(Compiler *compiler, const Clause *clause, Error *error) {
    int64_t count = 0;
    if (!argument_whole_number(clause->operand, &count, error) || count < 0 || count > INT32_MAX) {
        return REFUSE(error, clause->name, "`$size` needs a whole number from 0 to %d", INT32_MAX);
    }
    Size *node = COMPILER_NEW(compiler, Size, 1);
    *node = (Size){leaf_of(clause, test_size), (uint32_t)count};
    node->base.whole_arrays = true;
    return &node->base.base;
}

typedef struct {
    Leaf base;
    const Query *query;
    bool of_fields; // so that only documents and arrays can match
} ElementMatch;

static Verdict test_elements(const Leaf *self, Value value, const Scope *scope, Error *error) {
    const ElementMatch *node = (const ElementMatch *)self;
    Verdict verdict = VERDICT_NO;
    for (Field element = {};
         value.type == BSON_TYPE_ARRAY && verdict == VERDICT_NO && value_next_field(value, &element);) {
        if (!node->of_fields || element.value.type == BSON_TYPE_DOCUMENT ||
            element.value.type == BSON_TYPE_ARRAY) {
            verdict = node->query->test(node->query, element.value, scope, error);
        }
    }
    return verdict;
}

const Query *query_element_match(Compiler *compiler, const Clause *clause, Error *error) {
    const char *first = expression_operator(clause->operand);
    const QueryOperator *row = first ? query_operator(first) : nullptr;
    ElementMatch *node = COMPILER_NEW(compiler, ElementMatch, 1);
    node->base = leaf_of(clause, test_elements);
    node->base.whole_arrays = true;
    node->of_fields = !row || row->stands_alone || has_db_ref_field(clause->operand);
    Clause inner = {.name = clause->name, .operand = clause->operand, .nested = true};
    node->query = (node->of_fields ? query_fields : query_operators)(compiler, &inner, error);
    return node->query ? &node->base.base : nullptr;
}

static bool is_element_match(Value value) {
    return g_strcmp0(expression_operator(value), "$elemMatch") == 0;
}

static const Query *member_compile(Compiler *compiler, const Clause *all, Value member, Error *error) {
    bool of_matches = is_element_match(value_field(all->operand, "0"));
    Clause clause = *all;
    clause.operand = of_matches ? value_field(member, "$elemMatch") : member;
    if (of_matches && is_element_match(member)) {
        clause.name = expression_operator(member);
        return query_element_match(compiler, &clause, error);
    }
    if (of_matches || holds_operators(member)) {
        return REFUSE(error, all->name, "`$all` takes either values alone, or `$elemMatch` alone");
    }
    return query_plain(compiler, &clause, error);
}

const Query *query_all(Compiler *compiler, const Clause *clause, Error *error) {
    if (clause->operand.type != BSON_TYPE_ARRAY) {
        return REFUSE(error, clause->name, "`$all` needs a list, not %s", value_type_name(clause->operand));
    }
    uint32_t count = count_fields(clause->operand);
    // An empty list matches nothing.
    Junction *all = junction_new(compiler, count > 0 ? JOIN_AND : JOIN_OR, count);
    FOR_EACH_FIELD (element, clause->operand) {
        if (!junction_add(all, member_compile(compiler, clause, element.value, error))) {
            return nullptr;
        }
    }
    return junction_finish(all);
}
