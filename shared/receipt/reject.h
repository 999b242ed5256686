// Skipped items. They lie beside the receipts, and commit with them. An item may be as large as a document,
// so it is stored in parts; the first has all fields, the others only `_id` and `data`:
//
//   {_id: {instance, step, duty, ticket, number, part}, phase, error, partition, size, data}
#pragma once

#include "shared/mongo/store.h"
#include "shared/step/assignment.h"

typedef enum {
    SKIP_IN_PROCESS,
    SKIP_IN_WRITE,
    SKIP_IN_READ,
} SkipPhase;

const char *skip_phase_name(SkipPhase phase);

typedef struct {
    int64_t number; // among its unit's items
    SkipPhase phase;
    char *error;
    GBytes *item;
} Reject;

Collection rejects_in(Connection *target, const char *repository);

// The documents that store it, as an array of bson_t.
GPtrArray *reject_documents(const Reject *reject, const Assignment *assignment, const char *step);

// Matches the parts of all rejects of a step, on the `_id` index.
bson_t *rejects_of_step(const char *instance, const char *step);

// Matches the parts of the reject whose first part has this `_id`.
bson_t *reject_parts(Value id);

// Matches the rejects that have one part only, among those whose `_id`s the array lists.
bson_t *rejects_in_one_part(const bson_t *ids);

// Puts in front of an item's error that it is one too many, unless no skips are allowed at all. Returns
// false.
bool fail_past_skip_limit(int64_t limit, Error *error);

// Puts "the item with _id X" in front of the error.
void item_blame(Value item, Error *error);

// As much of the item as its first part holds.
Value reject_item_start(Value first_part);
