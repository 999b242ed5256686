// Sorts any number of documents by their keys, in flat memory. Each thread gathers a run, sorts it and
// appends it to a temporary file, and the runs are merged as they are read.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

// Orders the entries of one key.
typedef struct {
    uint64_t load;
    uint64_t serial;
} Rank;

typedef struct {
    Value key;
    Rank rank;
    Value document; // may be missing
} SortEntry;

typedef struct Sorter Sorter;

Sorter *sorter_new();
void sorter_destroy(Sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sorter, sorter_destroy)

// What one thread has gathered. It starts as `(Run){}`.
typedef struct {
    Buffer entries;
    Buffer offsets;
    bool disordered;
} Run;

void run_release(Run *run);

// Any number of threads may call these two, each with its own run, which it flushes at the end.
bool sorter_add(Sorter *sorter, Run *run, SortEntry entry, Error *error);
bool sorter_flush(Sorter *sorter, Run *run, Error *error);

// Goes to the first entry. Nothing can be added afterwards.
bool sorter_rewind(Sorter *sorter, Error *error);

// At the end, the key is missing. The entry is valid until the next call.
bool sorter_next(Sorter *sorter, SortEntry *entry, Error *error);
