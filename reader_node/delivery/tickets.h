// The reader's side of the receipts (see shared/receipt/receipt.h).
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/repository/execution.h"
#include "shared/receipt/receipt.h"

typedef struct {
    const Execution *execution; // nullptr to void and delete all tickets of another instance's plan
    Lease *target_lease;        // if tickets need that too, else nullptr
    Collection receipts;
    const char *plan;
    int64_t used;
    int64_t issued;
} TicketBook;

// Returns the next ticket, or 0. They are issued many at a time, so that a chunk rarely waits for one.
int64_t tickets_next(TicketBook *book, Error *error);

// After this, no worker can commit under a ticket of this execution or an earlier one.
bool tickets_void(const TicketBook *book, Error *error);

// Enters into the plan what the voided receipts say was committed. With `resuming`, the chunks that were
// cut off count as redelivered.
bool tickets_record_all(const TicketBook *book, Plan *plan, bool resuming, Error *error);

// Only if they are unused, or the stored checkpoint includes them. `tickets` is nullptr for all that
// tickets_void voids.
bool tickets_delete(const TicketBook *book, const GArray *tickets, Error *error);
