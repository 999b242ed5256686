// What each duty does between two commits: where its items come from, and how they become a batch and are
// written.
#pragma once

#include "shared/partials/spill.h"
#include "shared/source/source.h"
#include "shared/work/skips.h"

// Set the first five fields; the rest start as zeros.
typedef struct {
    Sink sink;
    Pipeline *pipeline;
    Batch batch;
    Skips skips;
    Encoder *encoder; // if the results go to a file

    Counts counts;   // the unit's, with the items in hand
    int64_t in_hand; // items since the last commit
    Value start;     // the position of the first of those
    Spill spill;

    // The item that is being taken:
    guint index; // in the tray
    Value item;
    uint32_t results;
    SkipPhase phase; // in which it has failed
} Workbench;

void workbench_release(Workbench *bench);

typedef struct {
    Source *(*open)(const Workbench *bench, Range range, Error *error);
    // Counts the item's `results`.
    bool (*take)(Workbench *bench, Error *error);
    // Whether to commit before the next item.
    bool (*is_full)(const Workbench *bench);
    // Completes the batch and the counts for a commit.
    bool (*seal)(Workbench *bench, Error *error);
    SinkWrite *write;
    bool may_skip;
} DutyMethods;

const DutyMethods *duty_methods(Duty duty);
