// A worker's hold on a receipt.
#pragma once

#include "shared/receipt/receipt.h"

typedef struct {
    Client *client;
    const char *repository;
    bson_t *held;     // matches the receipt for as long as nobody else has claimed or voided it
    bson_t *document; // as it was when claimed
    Receipt receipt;
} Claim;

// `client` has a session. `contested` says that an earlier try may have left a transaction open. Fails with
// ERROR_SUPERSEDED if a later attempt or a later reader has the unit, or if there is no receipt.
bool claim_take(Claim *claim, Client *client, const Assignment *assignment, int64_t attempt, bool contested,
                Error *error);

void claim_release(Claim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_release)

// Both fail with ERROR_CONFLICT if the claim is lost. The first is part of the client's transaction, if one
// is open. It stores the fields of `progress` that a commit changes.
bool claim_advance(Claim *claim, const Receipt *progress, Error *error);
bool claim_leave_trail(Claim *claim, const bson_t *trail, Error *error);
