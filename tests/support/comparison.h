// Collections compared byte for byte, in `_id` order and flat memory. Both checks give up at the first
// difference, and return how many documents they compared.
#pragma once

#include <mongoc/mongoc.h>

int64_t assert_same_documents(mongoc_database_t *db, const char *collection, mongoc_database_t *expected_db,
                              const char *expected_collection);

// `collection` equals what the server makes of `source` with these stages, as for db_aggregate.
int64_t assert_equals_pipeline(mongoc_database_t *db, const char *collection, const char *source,
                               const char *stages);
