// Sends a batch's results to the destination in as few commands as their size allows.
//
// The commands are built here, not by the driver's bulk API, which cannot set `collectionUUID` on updates.
#pragma once

#include "shared/mongo/client.h"
#include "shared/step/place.h"
#include "shared/work/batch.h"

typedef struct {
    Client *client;
    Place place;
    Value shard_key; // may be missing
} Destination;

// One of a batch's results. To insert or replace, `other` is the `_id` to store it under, or missing for its
// own. To update, it is the document as it is stored.
typedef struct {
    size_t index;
    Value other;
    bson_t *address; // as shard_key_address gives it; an array of entries owns it
    bool moves;      // the result changes the shard key
} BulkEntry;

// Aims the entry at the shard of the stored document that its result is to take the place of.
void bulk_entry_aim(BulkEntry *entry, const Destination *destination, const Batch *batch, Value stored);

GArray *bulk_entries_new();

// An entry for each result.
GArray *bulk_entries_of(const Batch *batch);

// A result that the server refuses becomes the batch's culprit. With `duplicates`, the entries whose key
// exists are added to it and are no error.
bool bulk_insert(const Destination *destination, Batch *batch, const GArray *entries, GArray *duplicates,
                 Error *error);

// Replaces the documents that have the entries' `_id`s.
bool bulk_replace(const Destination *destination, Batch *batch, const GArray *entries, Error *error);

// Changes the fields in which the results differ from the stored documents.
bool bulk_update(const Destination *destination, Batch *batch, const GArray *entries, Error *error);

// Consumes the filter. Returns how many documents it deleted, or -1.
int64_t bulk_delete(const Destination *destination, bson_t *filter, Error *error);
