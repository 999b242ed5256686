// A query, compiled to a tree. Each kind of node is a struct that starts with a Query.
#pragma once

#include "shared/pipeline/expression/expression.h"

typedef enum {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_FAILED
} Verdict;

typedef struct Query Query;
struct Query {
    // `subject` is a document or, for an operator directly under `$elemMatch`, an array's element.
    Verdict (*test)(const Query *self, Value subject, const Scope *scope, Error *error);
    bool computes; // holds an `$expr`
};

// `call` is a name, such as `$match`, and the query under it.
const Query *query_compile(Compiler *compiler, const Field *call, Error *error);
