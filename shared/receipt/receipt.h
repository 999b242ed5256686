// Receipts, which make a unit's writes happen once. They lie in the target's cluster.
//
// The reader issues blank tickets. A worker claims the unit's ticket, which shuts out every earlier attempt,
// and advances it with each commit. A reader that takes over voids the tickets, which shuts out everyone, and
// then reads from them what was done. Only the reader creates receipts, so one that is gone stays gone.
#pragma once

#include "shared/mongo/store.h"
#include "shared/step/assignment.h"

// Points into the stored document.
typedef struct {
    int64_t ticket;
    bool claimed;
    bool done;
    int64_t partition;
    Range range;
    Value range_end;
    Value reached; // the position up to which it is committed; missing before the first commit
    Counts counts;
    Value collected; // as in a Report, like the next
    Value shares;
    Value trail; // see work/trail.h
} Receipt;

Receipt receipt_from(const bson_t *document);

Collection receipts_in(Connection *target, const char *repository);

// Aborts the transaction that the receipt's holder may have left open. It would otherwise block every
// write to the receipt and to its items for a minute.
bool receipt_evict_holder(Client *client, const bson_t *document, Error *error);

// How long a write to a receipt waits for a transaction before the holder is evicted again.
constexpr int32_t RECEIPT_WAIT_MS = 2000;
