// A plan's partitions in the repository, one document each.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/repository/execution.h"

bool plan_store_insert(const Execution *execution, Plan *plan, Error *error);

// Shuts out the checkpoints of earlier readers, then reads the partitions.
Plan *plan_store_take_over(const Execution *execution, const char *id, Error *error);

// Makes durable all that has been recorded in the plan so far relies on.
typedef struct {
    bool (*meet)(void *context, Error *error);
    void *context;
} Precondition;

// Writes the partitions that have changed, and gives the tickets whose receipts are no longer needed.
GArray *plan_store_checkpoint(const Execution *execution, Plan *plan, Precondition precondition,
                              Error *error);

// The partitions as they are stored, as an array of bson_t.
GPtrArray *plan_store_read(const Execution *execution, const char *id, Error *error);

bool plan_store_update_context(const Execution *execution, const Plan *plan, const Partition *partition,
                               Error *error);

// It leaves the partitions that a later reader has made or taken over.
bool plan_store_delete(const Execution *execution, const char *id, Error *error);
