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
} Destination;

// One of a batch's results, and the `_id` to store it under; missing for its own.
typedef struct {
    size_t index;
    Value id;
} BulkEntry;

// With `duplicates`, the entries whose key exists are added to it and are no error.
bool bulk_insert(const Destination *destination, const Batch *batch, const GArray *entries,
                 GArray *duplicates, Error *error);

// Replaces the documents that have the entries' `_id`s.
bool bulk_replace(const Destination *destination, const Batch *batch, const GArray *entries, Error *error);

GArray *bulk_entries_new();
