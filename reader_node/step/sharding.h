#pragma once

#include "shared/mongo/store.h"

// What the server says of itself, or nullptr.
bson_t *hello_ask(Connection *connection, Error *error);

static inline bool hello_is_from_router(Value hello) {
    return g_strcmp0(value_text(value_field(hello, "msg")), "isdbgrid") == 0;
}

// The collection's shard key, which is empty if it is not sharded; or nullptr.
bson_t *sharding_key_of(Collection collection, Error *error);
