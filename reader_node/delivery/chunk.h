// A unit of work as the reader holds it.
#pragma once

#include "reader_node/delivery/plan.h"
#include "shared/step/time_use.h"
#include "shared/wire/message.h"

typedef enum {
    CHUNK_HELD, // not yet offered
    CHUNK_OFFERED,
    CHUNK_SENT,
    CHUNK_PARKED, // it goes on once the piece that it has returned is in the file
    CHUNK_DONE,
} ChunkState;

typedef struct {
    int64_t ticket; // 0 for a range that held no items, which needs no worker
    const Partition *partition;
    guint followers; // the later partitions that are in one bundle with it
    Span span;       // its own range
    Span cut_from;   // the remaining range that it is part of
    GBytes *items;   // until it is done; nullptr if the worker reads the range itself
    size_t bytes;
    bool is_slab;   // the items are a file's bytes
    GBytes *step;   // the definition as bound for its partition, or nullptr if that makes no difference
    int64_t cut_at; // when the feeder had read it, in microseconds

    ChunkState state;
    uint64_t attempt;
    int64_t committed_items; // as its worker last said
    int64_t losses;          // since that last grew
    int64_t redelivered;
    bool was_lost;    // since it was last sent
    bool handed_back; // by its last worker, after a commit

    // Of the latest attempt:
    int64_t allowance; // items, or 0 for any number
    int64_t committed_before;
    bool recalled;
    TimeUse time;

    // From its result, until the reader has taken that in:
    GBytes *report;
    GBytes *piece;  // of the output file, or nullptr
    bson_t *resume; // for the assignment after a piece, or nullptr
} Chunk;

Chunk *chunk_new(const Partition *partition, Range range, Range cut_from);
void chunk_destroy(Chunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, chunk_destroy)

// From a worker's message about it, which is `current` if it is of the attempt that is out. The time that is
// news is added to `all_time`.
void chunk_note_progress(Chunk *chunk, const Header *header, bool current, TimeUse *all_time);

// False if it has been lost too often.
bool chunk_take_back(Chunk *chunk, bool lost, Error *error);

// At most how many of its items are not yet committed; INT64_MAX if that is not known.
int64_t chunk_items_left(const Chunk *chunk);

// "the item with _id 7", "the 500 items from _id 7 on", "the records of a.csv from line 7 on" or "the range
// from ...". The caller frees it.
char *chunk_describe(const Chunk *chunk);
