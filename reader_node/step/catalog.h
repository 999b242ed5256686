// What the server says of a collection.
#pragma once

#include "shared/mongo/store.h"
#include "shared/step/place.h"

typedef struct {
    Collection collection;
    bson_t *entry;      // from listCollections; empty if it does not exist
    GPtrArray *indexes; // of bson_t, without the one on `_id`
} Catalog;

bool catalog_read(Catalog *catalog, Collection collection, Error *error);
void catalog_release(Catalog *catalog);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Catalog, catalog_release)

// Creates the collection with these options unless it exists, and then reads it.
bool catalog_ensure(Catalog *catalog, Collection collection, Value options, Error *error);

bool collection_drop(Collection collection, Error *error);

// The prefix and something unique. The caller frees it.
char *collection_new_name(const char *prefix);

Place catalog_place(const Catalog *catalog);
bool catalog_exists(const Catalog *catalog);
Value catalog_uuid(const Catalog *catalog);
Value catalog_options(const Catalog *catalog);

// "collection", "view" or "timeseries".
const char *catalog_type(const Catalog *catalog);

bool catalog_is_collated(const Catalog *catalog);
bool catalog_is_clustered(const Catalog *catalog);
bool catalog_has_unique_index(const Catalog *catalog);
bool index_is_unique(const bson_t *index);
