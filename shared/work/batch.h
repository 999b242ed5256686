// The results that are written in one commit. Each has its `_id` first, as the server would store it.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

typedef struct {
    Buffer results; // documents end to end
    GArray *offsets;
    Buffer origins; // for each result, {_id: its item's}; only to name the item in an error
    uint8_t id_key[16];
} Batch;

Batch batch_new(const char *id_seed);
void batch_release(Batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_release)

// A result with no `_id` gets one that depends only on the seed, its item's `_id` and its place among that
// item's results.
bool batch_add(Batch *batch, Value result, Value item_id, uint32_t ordinal, Error *error);

void batch_clear(Batch *batch);

static inline size_t batch_count(const Batch *batch) {
    return batch->offsets->len;
}

static inline Value batch_result(const Batch *batch, size_t index) {
    return value_document(batch->results.data + g_array_index(batch->offsets, size_t, index));
}

// Puts "the item with _id X" in front of the error, and marks a permanent one as that item's own.
void batch_blame(const Batch *batch, size_t index, Error *error);
void item_blame(Value item_id, Error *error);

// Appends `document` with `id` as its first field, in place of the `_id` that it may have.
void buffer_append_with_id(Buffer *buffer, Value document, Value id);
