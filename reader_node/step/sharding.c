#include "reader_node/step/sharding.h"

// It takes no further privilege to see that a collection has no shard key.
static bool is_plainly_unsharded(Collection collection) {
    g_autoptr(bson_t) plan = store_read(
        collection,
        BCON_NEW("explain", "{", "find", BCON_UTF8(collection.name), "}", "verbosity", "queryPlanner"),
        &(Error){});
    g_autofree char *text = plan ? value_json(value_of_bson(plan)) : nullptr;
    return text && !strstr(text, "SHARDING_FILTER");
}

bson_t *hello_ask(Connection *connection, Error *error) {
    return store_read((Collection){connection, "admin", nullptr}, BCON_NEW("hello", BCON_INT32(1)), error);
}

bson_t *sharding_key_of(Collection collection, Error *error) {
    g_autoptr(bson_t) hello = hello_ask(collection.connection, error);
    if (!hello || !hello_is_from_router(value_of_bson(hello))) {
        return hello ? bson_new() : nullptr;
    }
    g_autofree char *name = g_strjoin(".", collection.database, collection.name, nullptr);
    g_autoptr(bson_t) entry = store_find_one(
        (Collection){collection.connection, "config", "collections"},
        BCON_NEW("_id", BCON_UTF8(name), "unsplittable", "{", "$ne", BCON_BOOL(true), "}"), nullptr, error);
    if (entry) {
        return value_to_bson(value_field(value_of_bson(entry), "key"));
    }
    if (error->server_code == SERVER_UNAUTHORIZED && is_plainly_unsharded(collection)) {
        return bson_new();
    }
    error_prefix(error, "cannot look up the shard key of %s", name);
    return nullptr;
}
