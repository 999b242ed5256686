// Small reads and writes that are tried again for as long as the connection allows. So every write must be
// safe to repeat. Each function consumes the bson_t that it is given.
#pragma once

#include "shared/mongo/client.h"

typedef struct {
    Connection *connection;
    const char *database;
    const char *name;
} Collection;

// A command on the collection's database. Both return the reply, or nullptr.
bson_t *store_read(Collection collection, bson_t *command, Error *error);
bson_t *store_write(Collection collection, bson_t *command, Error *error);

// store_write for those who need no reply. The server's code `harmless`, if not 0, counts as success.
bool store_run(Collection collection, bson_t *command, int harmless, Error *error);

// An array of bson_t. `options` may be nullptr.
GPtrArray *store_find(Collection collection, bson_t *filter, bson_t *options, Error *error);

// An empty document if there is none.
bson_t *store_find_one(Collection collection, bson_t *filter, bson_t *options, Error *error);

// `documents` is an array. Those whose `_id` exists are taken for an earlier try's.
bool store_insert(Collection collection, bson_t *documents, Error *error);

typedef enum {
    UPDATE_MATCHING,
    UPDATE_OR_INSERT,
} UpdateMode;

// `update` is a document, or an array of stages. Returns how many documents matched or were inserted,
// which is 0 if the insert met a duplicate key; or -1.
int64_t store_update(Collection collection, bson_t *filter, bson_t *update, UpdateMode mode, Error *error);

bool store_delete(Collection collection, bson_t *filter, Error *error);

// A filter on the `_id` index for the ids that are documents beginning with `{name: value}`.
bson_t *filter_id_prefix(const char *name, const char *value);

// The same for several fields, which it consumes.
bson_t *filter_ids_starting(bson_t *prefix);

// Appends to a bson_t that stands for an array, and consumes the element.
void array_push(bson_t *array, uint32_t index, bson_t *element);
