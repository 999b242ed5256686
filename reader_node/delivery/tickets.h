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
    bool unreceipted; // its units return pieces, so tickets are only numbers
    bool spares_own;  // it has none yet, so only earlier executions' tickets are voided and deleted
    int64_t used;
    int64_t issued;
} TicketBook;

// Returns the next ticket, or 0. They are issued many at a time, so that a chunk rarely waits for one.
int64_t tickets_next(TicketBook *book, Error *error);

// After this, no worker can commit under a ticket of this execution or an earlier one.
bool tickets_void(const TicketBook *book, Error *error);

// After tickets_void: the stored receipts, as an array of bson_t, in the order of their tickets.
GPtrArray *tickets_read(const TicketBook *book, Error *error);

// Only if they are unused, or the stored checkpoint includes them. `tickets` is nullptr for all that
// tickets_void voids.
bool tickets_delete(const TicketBook *book, const GArray *tickets, Error *error);
