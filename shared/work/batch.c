#include "shared/work/batch.h"

#include <sodium.h>

Batch batch_new(const char *id_seed) {
    Batch batch = {.offsets = g_array_new(false, false, sizeof(size_t))};
    crypto_generichash(batch.id_key, sizeof batch.id_key, (const uint8_t *)id_seed, strlen(id_seed), nullptr,
                       0);
    return batch;
}

void batch_release(Batch *batch) {
    buffer_release(&batch->results);
    buffer_release(&batch->origins);
    g_clear_pointer(&batch->offsets, g_array_unref);
}

void batch_clear(Batch *batch) {
    batch->results.size = batch->origins.size = 0;
    g_array_set_size(batch->offsets, 0);
}

void buffer_append_with_id(Buffer *buffer, Value document, Value id) {
    size_t start = buffer_open_document(buffer);
    buffer_append_field(buffer, "_id", 3, id);
    FOR_EACH_FIELD (field, document) {
        if (strcmp(field.name, "_id") != 0) {
            buffer_append_field(buffer, field.name, field.name_length, field.value);
        }
    }
    buffer_close_document(buffer, start);
}

// What is hashed here decides stored ids, so it must not change between releases.
static void derive_id(const Batch *batch, Value origin, uint32_t ordinal,
                      uint8_t hash[crypto_shorthash_siphashx24_BYTES]) {
    uint8_t key[sizeof batch->id_key];
    memcpy(key, batch->id_key, sizeof key);
    for (size_t index = 0; index < sizeof ordinal; index++) {
        key[index] ^= (uint8_t)(ordinal >> (8 * index));
    }
    crypto_shorthash_siphashx24(hash, origin.data, origin.size, key);
}

bool batch_add(Batch *batch, Value result, Value item_id, uint32_t ordinal, Error *error) {
    size_t origin_start = buffer_open_document(&batch->origins);
    buffer_append_field(&batch->origins, "_id", 3, item_id);
    Value origin = buffer_close_document(&batch->origins, origin_start);

    size_t start = batch->results.size;
    Value id = value_field(result, "_id");
    if (id.data == result.data + 4 + 1 + sizeof "_id") {
        buffer_append(&batch->results, result.data, result.size);
    } else if (value_missing(id)) {
        uint8_t hash[crypto_shorthash_siphashx24_BYTES];
        derive_id(batch, origin, ordinal, hash);
        buffer_append_with_id(&batch->results, result, (Value){hash, sizeof(bson_oid_t), BSON_TYPE_OID});
    } else {
        buffer_append_with_id(&batch->results, result, id);
    }
    size_t size = batch->results.size - start;
    if (size > MAX_DOCUMENT_BYTES) {
        batch->results.size = start;
        batch->origins.size = origin_start;
        return FAIL(error, ERROR_ITEM, "its result has %zu bytes, and MongoDB stores at most %u", size,
                    MAX_DOCUMENT_BYTES);
    }
    g_array_append_val(batch->offsets, start);
    return true;
}

void item_blame(Value item_id, Error *error) {
    if (error->kind == ERROR_PERMANENT || error->kind == ERROR_ITEM) {
        g_autofree char *id = value_excerpt(item_id);
        error->kind = ERROR_ITEM;
        error_prefix(error, "the item with _id %s", id);
    }
}

void batch_blame(const Batch *batch, size_t index, Error *error) {
    const uint8_t *origin = batch->origins.data;
    for (; index > 0; index--) {
        origin += read_uint32(origin);
    }
    item_blame(value_field(value_document(origin), "_id"), error);
}
