// A plan's partitions in the repository, one document each.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/repository/execution.h"

bool plan_store_insert(const Execution *execution, Plan *plan, Error *error);

// Shuts out the checkpoints of earlier readers, then reads the partitions.
Plan *plan_store_take_over(const Execution *execution, const char *id, Error *error);

// Writes the partitions that have changed, and gives the tickets whose receipts are no longer needed.
GArray *plan_store_checkpoint(const Execution *execution, Plan *plan, Error *error);

bool plan_store_delete(const Execution *execution, const char *id, Error *error);
