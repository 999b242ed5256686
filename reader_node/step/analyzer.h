// The reducer's analyzer: it hears of each partition as it starts and ends, and knows how far the plan is.
#pragma once

#include "reader_node/delivery/plan.h"
#include "shared/node/log.h"

typedef struct {
    const LogScope *scope;
    Plan *plan;
    const char *outer_unit; // "month" of `by: [month, day]`, or nullptr
    const char *unit;
    int64_t last_started; // partitions start in order
} Analyzer;

void analyzer_note_started(Analyzer *analyzer, const Partition *partition);
void analyzer_note_finished(const Analyzer *analyzer, const Partition *partition);

// Adds to a progress event how many partitions are done, on each level.
void analyzer_describe(const Analyzer *analyzer, bson_t *fields, GString *text);
