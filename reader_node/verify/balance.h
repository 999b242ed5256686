// Holds a step's results against its target, in any order and on any threads, in two rounds.
//
// In the first, each key falls into one of a fixed number of buckets, where the results' digests are added
// and the stored documents' taken away. If all end at zero, the sides are equal, and nothing was kept. Else a
// second round sorts the documents of the other buckets on disk, and they are compared key by key.
#pragma once

#include "reader_node/verify/findings.h"
#include "reader_node/verify/sorter.h"
#include "reader_node/verify/subject.h"
#include "shared/work/batch.h"

typedef struct Balance Balance;

// One thread's part in a round. It starts as `(Scale){.balance = ...}`.
typedef struct {
    Balance *balance;
    Run run;
    Buffer key;
    Buffer record;
    uint64_t serial;
} Scale;

Balance *balance_new(const Subject *subject);
void balance_destroy(Balance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Balance, balance_destroy)

// `load` numbers the batch's items in source order. Unless the step owns its target, this also looks up what
// that has under the results' keys.
bool scale_add_results(Scale *scale, const Batch *batch, uint64_t load, Error *error);

// For a step that owns its target: all of that, unless `*given_up` becomes true.
bool scale_add_target(Scale *scale, const atomic_bool *given_up, Error *error);

bool scale_finish(Scale *scale, Error *error);
void scale_release(Scale *scale);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scale, scale_release)

// Ends the first round, and tells whether the second is needed.
bool balance_is_off(Balance *balance);

// What the second round has sorted. The target's documents rank first, with a `load` of 0.
Sorter *balance_suspects(const Balance *balance);
