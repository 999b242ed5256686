// The results that are written in one commit. Each has its `_id` first, as the server would store it.
#pragma once

#include "shared/base/error.h"
#include "shared/file/encoder.h"
#include "shared/value/buffer.h"

typedef struct {
    size_t offset;
    guint item; // its index in the tray
} BatchEntry;

constexpr size_t NO_CULPRIT = SIZE_MAX;

typedef struct {
    Buffer results; // documents end to end, or a file's records
    GArray *entries;
    size_t culprit; // the result that a failed write is about
    Buffer origin;
    uint8_t id_key[16];
} Batch;

Batch batch_new(const char *id_seed);
void batch_release(Batch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_release)

// A result with no `_id` gets one that depends only on the seed, its item's `_id` and its place among that
// item's results.
bool batch_add(Batch *batch, Value result, guint item, Value item_id, uint32_t ordinal, Error *error);

// For a file, where a result stays as it is.
bool batch_add_encoded(Batch *batch, Encoder *encoder, Value result, guint item, Error *error);

// Keeps the first `count` results.
void batch_truncate(Batch *batch, size_t count);

static inline size_t batch_count(const Batch *batch) {
    return batch->entries->len;
}

static inline Value batch_result(const Batch *batch, size_t index) {
    return value_document(batch->results.data + g_array_index(batch->entries, BatchEntry, index).offset);
}

static inline guint batch_item(const Batch *batch, size_t index) {
    return g_array_index(batch->entries, BatchEntry, index).item;
}

// Puts "the result with _id X" in front of a permanent error, if the batch has a culprit.
void batch_name_culprit(const Batch *batch, Error *error);

// Appends `document` with `id` as its first field, in place of the `_id` that it may have.
void buffer_append_with_id(Buffer *buffer, Value document, Value id);
