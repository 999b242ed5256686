// What query operators share. To add one, write its function, and give it a row in table.c and in
// docs/operators/queries.md.
#pragma once

#include "shared/pipeline/query/query.h"

// `{name: operand}`. Both lie in the definition, so either can be an error's place.
typedef struct {
    const char *name;
    Value operand;
    Value siblings;   // the object that holds it
    int variant;      // from the operator's row
    const char *path; // of the field; nullptr if it tests the subject itself
    bool nested;      // within `$elemMatch`
} Clause;

typedef const Query *CompileClause(Compiler *compiler, const Clause *clause, Error *error);

typedef struct {
    const char *name;
    CompileClause *compile;
    int variant;
    bool stands_alone; // in the place of a field, not under one
    const char *meaning;
} QueryOperator;

// It ends with `{}`.
extern const QueryOperator QUERY_OPERATORS[];

// Else nullptr.
const QueryOperator *query_operator(const char *name);

// The operand as a query, `{a: 1, $or: [...]}`, or as the operators of one field, `{$gt: 1, $lt: 5}`.
CompileClause query_fields, query_operators;

// The operand as a plain value: a regex to search for, or anything else to equal.
CompileClause query_plain;

// Whether a value is `{$operator: ...}`. A DBRef is not.
bool holds_operators(Value value);

// Whether an object has `$ref`, `$id` or `$db`.
bool has_db_ref_field(Value object);

// logic.c
enum {
    JOIN_AND,
    JOIN_OR,
    JOIN_NOR
};
CompileClause query_junction, query_not, query_expression, query_ignored;

// A node with room for `count` members, which junction_add gives it.
typedef struct Junction Junction;
Junction *junction_new(Compiler *compiler, int join, uint32_t count);

// False if `member` is nullptr, as after an error.
bool junction_add(Junction *junction, const Query *member);
const Query *junction_finish(Junction *junction);

// nullptr if `query` is.
const Query *query_negate(Compiler *compiler, const Query *query);

// leaf.c: a test of each value that a path reaches, of which one must pass.
typedef struct Leaf Leaf;
typedef Verdict TestValue(const Leaf *self, Value value, const Scope *scope, Error *error);
struct Leaf {
    Query base;
    TestValue *test_value; // the value may be missing
    const char *path;
    bool whole_arrays; // an array at the path's end is not tested element by element too
};

Leaf leaf_of(const Clause *clause, TestValue *test_value);

// comparison.c. A variant is the set of outcomes that pass.
enum {
    PASS_LESS = 1,
    PASS_EQUAL = 2,
    PASS_GREATER = 4
};
CompileClause query_comparison, query_not_equal, query_in, query_not_in;

CompileClause query_exists, query_type, query_remainder;           // element.c
CompileClause query_all, query_element_match, query_size;          // array.c
CompileClause query_regex, query_regex_options, query_regex_value; // regex.c

// This is nullptr, so that `return REFUSE(...)` reports and leaves.
#define REFUSE(error, at, ...) (error_set(error, ERROR_USAGE, at, __VA_ARGS__), nullptr)
