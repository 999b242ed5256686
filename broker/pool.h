// The workers, arranged so that finding one for a unit takes about log n steps.
#pragma once

#include "broker/roster.h"

typedef struct Pool Pool;

Pool *pool_new();
void pool_destroy(Pool *pool);

void pool_add(Pool *pool, Peer *worker);
void pool_remove(Pool *pool, const Peer *worker);

// After any change to the worker's units, its heartbeat or its `last_turn`.
void pool_update(Pool *pool, const Peer *worker);

// Of Peer, in no order.
const GPtrArray *pool_workers(const Pool *pool);

uint64_t pool_threads(const Pool *pool);

// Whether no worker has room for any unit.
bool pool_is_full(const Pool *pool);

// Of those that have room and were not passed over in this round; or nullptr. With no unit, room does not
// matter. Equally busy workers take turns.
Peer *pool_least_busy(const Pool *pool, uint64_t round, const Unit *unit);

bool worker_has_room(const Peer *worker, const Unit *unit);
