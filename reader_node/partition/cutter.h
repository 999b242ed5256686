// What partitioners share: a look into the index, a sample of the source, and adding a partition. A partition
// that the sample shows to be large is cut into several ranges, so that it keeps several workers busy.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/step/survey.h"
#include "shared/node/log.h"
#include "shared/source/position.h"
#include "shared/source/stream.h"

// Set the first five fields; the rest start as zeros.
typedef struct {
    const Survey *survey;
    const char *field; // as in position.h
    Plan *plan;
    Stream stream;
    bool sketches; // as for partitioner_sketch

    GPtrArray *sample; // the bson_t positions of matching documents, in source order
    guint drawn;       // documents, matching or not
    guint stride;      // of the sample, between two cuts in a partition; 0 for no cuts
    guint bundled;     // of the sample, the most in a bundle
    guint passed;      // of the sample, in the partitions so far
    GArray *sampled;   // a guint for each partition: how many of the sample it holds
} Cutter;

void cutter_release(Cutter *cutter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cutter, cutter_release)

// The least value between the edges, or with `direction` -1 the greatest; missing if there is none. The
// filter plays no part. It is valid until the next call.
bool cutter_probe(Cutter *cutter, Edge lower, Edge upper, int direction, Value *found, Error *error);

// Takes a sample that has about `wanted` matching documents, or with 0, one that is good for cutting only.
bool cutter_sample(Cutter *cutter, int64_t wanted, Error *error);

Value cutter_sampled_value(const Cutter *cutter, guint index);

// The index past the last of the sample that has the same value as this one.
guint cutter_end_of_value(const Cutter *cutter, guint index);

// The next partition, from one value up to another; either may be missing for an open end. It holds the
// sample up to the index `sample_end`. `parent` may be nullptr.
void cutter_add(Cutter *cutter, const char *name, const char *parent, Value from, Value to, guint sample_end);

// Marks the neighbours among the partitions that are small enough to go out together.
void cutter_bundle(const Cutter *cutter);
