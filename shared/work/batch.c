#include "shared/work/batch.h"

#include <sodium.h>

Batch batch_new(const char *id_seed) {
    Batch batch = {.entries = g_array_new(false, false, sizeof(BatchEntry)), .culprit = NO_CULPRIT};
    crypto_generichash(batch.id_key, sizeof batch.id_key, (const uint8_t *)id_seed, strlen(id_seed), nullptr,
                       0);
    return batch;
}

void batch_release(Batch *batch) {
    buffer_release(&batch->results);
    buffer_release(&batch->origin);
    g_clear_pointer(&batch->entries, g_array_unref);
}

void batch_truncate(Batch *batch, size_t count) {
    if (count < batch_count(batch) || count == 0) {
        batch->results.size = count ? g_array_index(batch->entries, BatchEntry, count).offset : 0;
        g_array_set_size(batch->entries, (guint)count);
    }
    batch->culprit = NO_CULPRIT;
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
static void derive_id(Batch *batch, Value item_id, uint32_t ordinal,
                      uint8_t hash[crypto_shorthash_siphashx24_BYTES]) {
    batch->origin.size = 0;
    buffer_open_document(&batch->origin);
    buffer_append_field(&batch->origin, "_id", 3, item_id);
    Value origin = buffer_close_document(&batch->origin, 0);
    uint8_t key[sizeof batch->id_key];
    memcpy(key, batch->id_key, sizeof key);
    for (size_t index = 0; index < sizeof ordinal; index++) {
        key[index] ^= (uint8_t)(ordinal >> (8 * index));
    }
    crypto_shorthash_siphashx24(hash, origin.data, origin.size, key);
}

bool batch_add(Batch *batch, Value result, guint item, Value item_id, uint32_t ordinal, Error *error) {
    size_t start = batch->results.size;
    Value id = value_field(result, "_id");
    if (id.data == result.data + 4 + 1 + sizeof "_id") {
        buffer_append(&batch->results, result.data, result.size);
    } else if (value_missing(id)) {
        uint8_t hash[crypto_shorthash_siphashx24_BYTES];
        derive_id(batch, item_id, ordinal, hash);
        buffer_append_with_id(&batch->results, result, (Value){hash, sizeof(bson_oid_t), BSON_TYPE_OID});
    } else {
        buffer_append_with_id(&batch->results, result, id);
    }
    size_t size = batch->results.size - start;
    if (size > MAX_DOCUMENT_BYTES) {
        batch->results.size = start;
        return FAIL(error, ERROR_ITEM, "its result has %zu bytes, and MongoDB stores at most %u", size,
                    MAX_DOCUMENT_BYTES);
    }
    BatchEntry entry = {start, item};
    g_array_append_val(batch->entries, entry);
    return true;
}

bool batch_add_encoded(Batch *batch, Encoder *encoder, Value result, guint item, Error *error) {
    BatchEntry entry = {batch->results.size, item};
    bool added = encoder_add(encoder, result, &batch->results, error);
    g_array_append_vals(batch->entries, &entry, added);
    return added;
}

void batch_name_culprit(const Batch *batch, Error *error) {
    if (error->kind == ERROR_PERMANENT && batch->culprit != NO_CULPRIT) {
        g_autofree char *id = value_excerpt(value_field(batch_result(batch, batch->culprit), "_id"));
        error_prefix(error, "the result with _id %s", id);
    }
}
