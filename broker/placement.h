// The policy: jobs share the workers evenly, and a unit goes to the least busy worker that has room.
#pragma once

#include "broker/pool.h"

// The next reader whose first waiting unit can be placed, and where. Start each series of calls with a
// new `round`.
bool placement_next(const GPtrArray *readers, const Pool *pool, uint64_t round, Peer **reader, Peer **worker);

// A unit that is queued on a busy worker although another has a free thread; or nullptr.
const Unit *placement_misplaced(const Pool *pool);
