// Holds all workers together to a step's `skip_limit`.
//
// The count is one document among the plan's receipts, under the execution's ticket 0, so it is voided and
// deleted with them. A worker reserves its skips before it commits them. It does so outside the transaction,
// or each commit would conflict with every other; and by ticket, so that a second attempt does not count
// twice.
#pragma once

#include "shared/receipt/receipt.h"

// By the reader, with the skips that are committed so far.
bool quota_open(Collection receipts, const char *plan, int64_t term, int64_t skipped, Error *error);

// Raises the ticket's reservation to `skips`. `*excess` is how many of those the limit leaves no room for;
// unless that is 0, nothing is reserved.
bool quota_reserve(Connection *target, const Assignment *assignment, int64_t skips, int64_t limit,
                   int64_t *excess, Error *error);

// Drops the entries of the tickets up to `through`, which are all finished. Their skips stay counted, and a
// late worker can reserve no more for them.
bool quota_forget(Collection receipts, const char *plan, int64_t term, int64_t through, Error *error);
