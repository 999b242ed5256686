// How the server would answer a query, which is not run.
#pragma once

#include "shared/mongo/store.h"

typedef struct {
    GPtrArray *indexes; // their names; none for a collection scan, or if nothing can match
    bool scans;         // the whole collection
    bool tests;         // some of the filter on what it has read, so it may read more than it gives
    bool sorts;
    bool undecided; // the server was still trying rival plans when its time ran out; nothing else is known
} QueryPlan;

// `order` is the field to sort by and `index` the name of the one to use; each may be nullptr.
QueryPlan *query_plan_ask(Collection collection, Value filter, const char *order, const char *index,
                          Error *error);
void query_plan_destroy(QueryPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryPlan, query_plan_destroy)
