// A step's counts over time, kept as `samples` in its record. Their number is bounded: the longer the step
// runs, the further apart they lie.
#pragma once

#include "shared/step/counts.h"

constexpr guint MAX_SAMPLES = 100;

typedef struct {
    int64_t at;   // by the wall clock
    int64_t term; // tells the execution
    int64_t read;
    int64_t written; // or found unchanged
} Sample;

Sample sample_of(const Counts *counts, int64_t at, int64_t term);

// An array of Sample, oldest first; empty if the record has none.
GArray *samples_from(const bson_t *step_record);
void samples_append_to(bson_t *fields, const GArray *samples);

// When they are too many, one goes where they lie closest, but not an execution's first or last. If there are
// only such, the oldest goes.
void samples_add(GArray *samples, Sample sample);

static inline Sample sample_at(const GArray *samples, guint index) {
    return g_array_index(samples, Sample, index);
}
