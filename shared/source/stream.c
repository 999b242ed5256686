#include "shared/source/stream.h"

#include "shared/mongo/freshness.h"

constexpr int64_t FIRST_BATCH_ITEMS = 256;

static bool start(Stream *stream, Place place, ReadFrom from, bson_t *options) {
    stream_close(stream);
    stream->batch_items = FIRST_BATCH_ITEMS;
    stream->seen_items = stream->seen_bytes = 0;
    // The driver silently keeps a `batchSize` that is not a long.
    BCON_APPEND(options, "allowDiskUse", BCON_BOOL(true), "batchSize", BCON_INT64(FIRST_BATCH_ITEMS));
    value_append_to(options, "collectionUUID", place.uuid);
    return freshness_await(&stream->client, place.database, place.collection, from, options,
                           &stream->failure);
}

void stream_find(Stream *stream, Place place, bson_t *filter, bson_t *options, ReadFrom from) {
    g_autoptr(bson_t) owned = filter;
    g_autoptr(bson_t) all_options = options;
    if (start(stream, place, from, all_options)) {
        stream->cursor =
            client_find(&stream->client, place.database, place.collection, owned, all_options, from);
    }
}

void stream_aggregate(Stream *stream, Place place, bson_t *stages, ReadFrom from) {
    g_autoptr(bson_t) owned = stages;
    g_autoptr(bson_t) options = bson_new();
    if (start(stream, place, from, options)) {
        stream->cursor =
            client_aggregate(&stream->client, place.database, place.collection, owned, options, from);
    }
}

bool stream_next(Stream *stream, Value *document, Error *error) {
    if (!stream->cursor) {
        *error = stream->failure;
        return false;
    }
    if (!cursor_next(stream->cursor, document, error)) {
        stream_close(stream);
        return false;
    }
    stream->seen_items++;
    stream->seen_bytes += document->size;
    int64_t batch_bytes = (int64_t)MAX(stream->batch_bytes, STREAM_BATCH_BYTES);
    if (document->size > 0 &&
        (stream->seen_items >= stream->batch_items || stream->seen_bytes >= batch_bytes)) {
        stream->batch_items = (batch_bytes * stream->seen_items / stream->seen_bytes) + 1;
        if (stream->wanted_items > 0) {
            stream->batch_items = MIN(stream->batch_items, MAX(stream->wanted_items, FIRST_BATCH_ITEMS));
        }
        stream->seen_items = stream->seen_bytes = 0;
        mongoc_cursor_set_batch_size(stream->cursor, (uint32_t)stream->batch_items);
    }
    return true;
}

void stream_close(Stream *stream) {
    g_clear_pointer(&stream->cursor, mongoc_cursor_destroy);
}

void stream_release(Stream *stream) {
    stream_close(stream);
    client_close(&stream->client);
}
