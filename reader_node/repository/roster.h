// A reader keeps the list of its broker's workers in its lease, so that `chunkline status` finds them from
// any machine, and only for as long as the reader lives.
#pragma once

#include "reader_node/repository/execution.h"

typedef struct RosterKeeper RosterKeeper;

// For an execution that has started. It writes only when the list has changed.
RosterKeeper *roster_keeper_new(const Execution *execution);
void roster_keeper_destroy(RosterKeeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RosterKeeper, roster_keeper_destroy)

// A document with the array of workers of each running instance, under its id.
bson_t *rosters_read(const Repository *repository, Error *error);
