// Does one unit of work: claim its receipt, process its items, write the results and advance the receipt.
// After any error that may pass it starts again from the claim, which also settles whether a commit whose
// reply was lost took place.
#pragma once

#include "shared/wire/message.h"

#include <stdatomic.h>

// Shared with the thread that watches this one.
typedef struct {
    // Odd while an item is being processed, and different for each item. Waiting for the database, however
    // long, is not being stuck.
    _Atomic uint64_t pulse;
    _Atomic int64_t committed_items;
    // A unit that reads its own range is given back at its next commit, to be taken up from there.
    atomic_bool recalled;
} UnitWatch;

// Takes a WORK message and gives the one to answer it with.
Message unit_run(const Message *work, UnitWatch *watch);
