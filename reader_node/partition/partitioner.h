// Splits a step's source into partitions, in source order. It only reads.
#pragma once

#include "reader_node/partition/cutter.h"

typedef bool Partitioner(Cutter *cutter, Error *error);

Partitioner partition_by_date;
Partitioner partition_by_key;
Partitioner partition_by_script;

// With the partitioner that the step names. A step that names none has one nameless partition. `scope` is
// nullptr if the plan is only to be shown.
bool partitioner_plan(const Survey *survey, const LogScope *scope, Plan *plan, Error *error);

// The same partitions for people to look at, from a bounded number of documents. Those by key may be fewer
// than a run's, and none is cut into ranges for several workers.
bool partitioner_sketch(const Survey *survey, Plan *plan, Error *error);
