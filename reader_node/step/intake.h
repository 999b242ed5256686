// What the reader does with a unit's outcome before a checkpoint may include it: the scripts' analyzer hears
// of it, and a piece goes into the output file.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/step/step_run.h"

// It starts as `(Intake){run, plan, MONITOR_INIT}`.
typedef struct {
    StepRun *run;
    Plan *plan;
    Monitor monitor; // held while the plan is changed, so that a checkpoint waits for the analyzer
    bool failed;
    bool behind; // the plan has what the analyzer has not, so it must not be stored
    Error error;
} Intake;

// These two are called with the lock held, and leave their error for intake_check.
bool intake_take(Intake *intake, const Partition *partition, const Report *report, GBytes *piece);
void intake_finish(Intake *intake, const Partition *partition);

bool intake_check(const Intake *intake, Error *error);

// Enters into the plan what voided receipts, an array of bson_t, say was committed. With `resuming`, the
// chunks that were cut off count as redelivered.
bool intake_take_receipts(Intake *intake, const GPtrArray *receipts, bool resuming, Error *error);

// As plan_store_checkpoint, once the contexts and the output file are durable that far.
GArray *intake_checkpoint(Intake *intake, Error *error);
