// MongoDB in one line per step. JSON is as for json(): ' stands for ", and the format is printf's.
// Every function gives up on an error.
#pragma once

#include <mongoc/mongoc.h>

#include "shared/value/value.h"

// The server that tests/scripts/with-mongod.sh has started.
const char *db_test_uri(void);

mongoc_client_t *db_connect(const char *uri);

// Runs a command; db_ask returns the reply, which the caller destroys.
[[gnu::format(printf, 2, 3)]] void db_do(mongoc_database_t *db, const char *format, ...);
[[gnu::format(printf, 2, 3)]] bson_t *db_ask(mongoc_database_t *db, const char *format, ...);

// Inserts documents with commas between them: "{'_id': 1}, {'_id': 2}".
[[gnu::format(printf, 3, 4)]] void db_insert(mongoc_database_t *db, const char *collection,
                                             const char *format, ...);

// Inserts a document as it is, with no checks by the driver.
void db_insert_bson(mongoc_database_t *db, const char *collection, const bson_t *document);

// How many documents match the filter.
[[gnu::format(printf, 3, 4)]] int64_t db_count(mongoc_database_t *db, const char *collection,
                                               const char *format, ...);

// Runs stages with commas between them, or none: "{'$match': {}}, {'$limit': 1}".
mongoc_cursor_t *db_aggregate(mongoc_database_t *db, const char *collection, const char *stages);

// The cursor's next document, or nullptr at the end.
const bson_t *db_next(mongoc_cursor_t *cursor);

// The first result of such stages, which the caller destroys, or nullptr.
[[gnu::format(printf, 3, 4)]] bson_t *db_first(mongoc_database_t *db, const char *collection,
                                               const char *format, ...);
