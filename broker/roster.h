// The broker's picture of its peers and their units.
#pragma once

#include "shared/wire/introduction.h"
#include "shared/wire/socket.h"

typedef struct {
    PeerId id;
    bool is_worker;
    Header heartbeat;          // its last: name, lease and capacity
    Introduction introduction; // a worker's
    int64_t heard_at;
    GQueue units;         // a reader's that wait for a worker; a worker's that it was given
    uint64_t bytes;       // of a worker's units
    uint64_t placed;      // how many of a reader's units have a worker
    uint64_t last_turn;   // when it was last served
    uint64_t passed_over; // the round of placing in which it has no further part
    guint seat;           // a worker's in the pool
} Peer;

typedef enum {
    UNIT_OFFERED,
    UNIT_GRANTED, // it has a worker, and the reader was asked for it
    UNIT_RUNNING,
} UnitState;

typedef struct {
    Header offer; // with `reader`, and once it runs, `attempt`
    UnitState state;
    Peer *worker;
    int64_t heard_at;
} Unit;
