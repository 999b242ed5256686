// What each duty does between two commits: where its items come from, and how they become a batch and are
// written.
#pragma once

#include "shared/partials/spill.h"
#include "shared/source/source.h"
#include "shared/work/sink.h"

// Set the first five fields; the rest start as zeros.
typedef struct {
    const Assignment *assignment;
    const StepDefinition *step;
    Pipeline *pipeline;
    GBytes *carried; // the unit's items, or nullptr if it reads its range itself
    Batch batch;

    Counts counts;   // the unit's, with the items in hand
    int64_t in_hand; // items since the last commit
    Value start;     // the position of the first of those
    Value item_id;
    uint32_t results; // of this item
    Spill spill;
} Workbench;

void workbench_release(Workbench *bench);

typedef struct {
    Source *(*open)(const Workbench *bench, Connection *target, Range range, Error *error);
    bool (*take)(Workbench *bench, Value item, Error *error);
    // Whether to commit before the next item.
    bool (*is_full)(const Workbench *bench);
    // Completes the batch and the counts for a commit.
    bool (*seal)(Workbench *bench, Error *error);
    SinkWrite *write;
} DutyMethods;

const DutyMethods *duty_methods(Duty duty);
