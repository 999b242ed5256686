#include "shared/step/shard_key.h"

static bool is_within_id(const char *path) {
    return g_str_equal(path, "_id") || g_str_has_prefix(path, "_id.");
}

bool shard_key_lets_ids_repeat(Value key) {
    FOR_EACH_FIELD (field, key) {
        if (!is_within_id(field.name)) {
            return true;
        }
    }
    return false;
}

bson_t *shard_key_address(Value key, Value document) {
    if (!shard_key_lets_ids_repeat(key)) {
        return nullptr;
    }
    bson_t *address = bson_new();
    FOR_EACH_FIELD (field, key) {
        if (is_within_id(field.name)) {
            continue;
        }
        Value value = value_at_path(document, field.name);
        g_autoptr(bson_t) equality = value_missing(value) ? BCON_NEW("$eq", BCON_NULL) : bson_new();
        value_append_to(equality, "$eq", value);
        BSON_APPEND_DOCUMENT(address, field.name, equality);
    }
    return address;
}

bool shard_key_changes(Value key, Value stored, Value result) {
    FOR_EACH_FIELD (field, key) {
        if (!is_within_id(field.name) &&
            !value_identical(value_at_path(stored, field.name), value_at_path(result, field.name))) {
            return true;
        }
    }
    return false;
}
