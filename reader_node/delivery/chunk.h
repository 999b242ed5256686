// A unit of work as the reader holds it.
#pragma once

#include "reader_node/delivery/plan.h"

typedef enum {
    CHUNK_HELD, // not yet offered
    CHUNK_OFFERED,
    CHUNK_SENT,
    CHUNK_DONE,
} ChunkState;

typedef struct {
    int64_t ticket; // 0 for a range that held no items, which needs no worker
    const Partition *partition;
    Span span;     // its own range
    Span cut_from; // the remaining range that it is part of
    GBytes *items; // until it is done
    size_t bytes;

    ChunkState state;
    uint64_t attempt;
    int64_t losses;
    int64_t redelivered;
    bool was_lost; // since it was last sent
    Counts counts; // once it is done
} Chunk;

Chunk *chunk_new(const Partition *partition, Range range, Range cut_from);
void chunk_destroy(Chunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, chunk_destroy)

// "the item with _id 7" or "the 500 items from _id 7 on". The caller frees it.
char *chunk_describe(const Chunk *chunk);
