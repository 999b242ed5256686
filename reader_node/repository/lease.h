// The sole right to something, kept for as long as its holder renews it. Only the server's clock is used.
#pragma once

#include "shared/mongo/store.h"

typedef struct Lease Lease;

// If it is held, this watches it: a holder that renews it is alive, which is ERROR_SUPERSEDED with the
// holder's name as the message; one that lets it run out is dead. A thread then renews it until it is
// destroyed. `owner` is how others' messages name this holder.
Lease *lease_take(Collection leases, const char *name, const char *owner, int64_t lease_ms, Error *error);

// Gives it up.
void lease_destroy(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_destroy)

// Greater than that of every earlier holder.
int64_t lease_term(const Lease *lease);

// Renews it now. Success proves that nobody had taken it over when this was called.
bool lease_confirm(Lease *lease, Error *error);

// What the renewing thread has found, with no waiting. It logs that the database is being waited for if a
// renewal hangs.
bool lease_is_lost(Lease *lease);

// The term of a live holder, 0 if there is none, or -1.
int64_t lease_live_term(Collection leases, const char *name, Error *error);
