// What a unit's thread shares with the thread that watches it, and how that reaches the reader.
#pragma once

#include "shared/step/time_use.h"
#include "shared/wire/message.h"

#include <stdatomic.h>

typedef struct {
    // Odd while an item is being processed, and different for each item. Waiting for the database, however
    // long, is not being stuck.
    _Atomic uint64_t pulse;
    _Atomic int64_t committed_items;
    _Atomic uint64_t microseconds[WORKING_TIME_KINDS];
    // A unit that reads its own range is given back at its next commit, to be taken up from there.
    atomic_bool recalled;
} UnitWatch;

// Puts the attempt's items and times into a header about it.
void watch_tell(const UnitWatch *watch, Header *header);

TimeUse header_time_use(const Header *header);
