// Hands a step's items to threads, load by load. Each thread reads a range of its own while there are ranges
// left, and then takes turns at the others'.
#pragma once

#include "reader_node/verify/subject.h"
#include "shared/source/source.h"
#include "shared/work/tray.h"

typedef struct Supply Supply;

typedef struct {
    uint64_t number;            // in source order, and one more for the next of the same range; 0 at the end
    const Partition *partition; // nullptr for groups
} Load;

// The step's source or, if they are given, its groups, which it consumes.
Supply *supply_new(const Subject *subject, Source *groups, unsigned threads);
void supply_destroy(Supply *supply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supply, supply_destroy)

bool supply_take(Supply *supply, unsigned thread, Load *load, Tray *tray, Error *error);
