// A cursor whose batches have about the same size in bytes, however large its documents are.
#pragma once

#include "shared/mongo/client.h"
#include "shared/step/place.h"

// The server's own 16 MiB batches would be most of a node's memory, and all read in vain if it is killed. The
// driver's buffers grow in powers of two, so this leaves room below one.
constexpr size_t STREAM_BATCH_BYTES = 900 << 10;

// It starts as `(Stream){.client = client_open(...)}`.
typedef struct {
    Client client;
    Cursor *cursor;       // nullptr while it is closed
    int64_t wanted_items; // by a caller that stops early, or 0
    size_t batch_bytes;   // or 0 for STREAM_BATCH_BYTES
    int64_t batch_items;  // asked for
    int64_t seen_items;   // of this batch
    int64_t seen_bytes;
    Error failure; // why it could not be opened
} Stream;

// Both consume their documents. What they read is as fresh as shared/mongo/freshness.h says.
void stream_find(Stream *stream, Place place, bson_t *filter, bson_t *options, ReadFrom from);
void stream_aggregate(Stream *stream, Place place, bson_t *stages, ReadFrom from);

// As cursor_next. It is closed after an error.
bool stream_next(Stream *stream, Value *document, Error *error);

void stream_close(Stream *stream);

void stream_release(Stream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_release)
