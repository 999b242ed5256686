// The first items of a step's source, each with the partition that a run would give it.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/preview/file_head.h"
#include "reader_node/step/glimpse.h"

// The sample's items in one partition.
typedef struct {
    const Partition *partition;
    StepDefinition *step; // as that partition runs it
    Tray tray;
} Portion;

// Set the first five fields; the rest start as zeros.
typedef struct {
    const Survey *survey;
    const char *id_seed;
    int64_t now;
    int64_t wanted;
    const char *only; // a partition's name, or nullptr

    Plan *plan;
    GPtrArray *portions; // none is empty
    int64_t items;
    size_t bytes;
    Glimpse glimpse;
    char *cut_short; // why it has fewer items than the source may hold, or nullptr
} Sample;

bool sample_take(Sample *sample, Error *error);
void sample_release(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_release)
