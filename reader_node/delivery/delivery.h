// The reader's side of the protocol, as a pure state machine. It keeps each chunk until a worker reports it
// done, and moves the checkpoint only along a partition's unbroken run of done chunks.
#pragma once

#include "reader_node/delivery/chunk.h"
#include "reader_node/delivery/ration.h"
#include "shared/base/error.h"
#include "shared/wire/message.h"

typedef struct Delivery Delivery;

typedef struct {
    size_t bytes; // of the chunks that are held
    bool ordered; // one chunk at a time, in source order
    int64_t grid; // ranges that workers read, or partitions of carried chunks, at once; 0 for any number
    size_t range_credit; // what a range counts for against a worker's credit
    bool returns_pieces; // results come back for a file, and so are taken in source order across all
                         // partitions
} DeliveryLimits;

// The callbacks must not call back into the Delivery.
typedef struct {
    // `chunk` comes with a WORK, and is nullptr otherwise.
    void (*send)(void *context, const Header *header, const Chunk *chunk);
    void (*redelivered)(void *context, const Chunk *chunk);
    void (*partition_finished)(void *context, const Partition *partition);
    // Before the plan records the chunk; and before that, for each piece but its last. It sets the size of
    // the output file, if there is one. After false, nothing more is taken in.
    bool (*take_in)(void *context, const Chunk *chunk, const Report *report, int64_t *file_bytes);
    void *context;
} DeliveryOutput;

Delivery *delivery_new(Plan *plan, DeliveryLimits limits, DeliveryOutput output);
void delivery_destroy(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_destroy)

// One chunk is always admitted, however large.
bool delivery_has_room(const Delivery *delivery, size_t bytes);

// Takes the chunk. They come in source order.
void delivery_add(Delivery *delivery, Chunk *chunk);

// False if the step must fail.
bool delivery_receive(Delivery *delivery, const Message *message, Error *error);

// At the start and with each heartbeat; `now` is in milliseconds. Under a rate, each unit goes out with an
// allowance of items, after which its worker gives it back. A new pace recalls the units that are out.
void delivery_pace(Delivery *delivery, Pace pace, int64_t now);

// Repeats the offers and recalls, for a broker that has lost them.
void delivery_heartbeat(Delivery *delivery);

// From now on nothing more is sent to a worker, and those that read a range give it back at their next
// commit.
void delivery_close(Delivery *delivery);

// Items that are committed, but not yet in the plan's counts.
int64_t delivery_items_ahead(const Delivery *delivery);

// Whether work is ready that the pace keeps back.
bool delivery_is_throttled(const Delivery *delivery);

// What the workers have reported.
TimeUse delivery_time_use(const Delivery *delivery);

// The `cut_at` of the chunk that was added last, or 0.
int64_t delivery_last_cut_at(const Delivery *delivery);

size_t delivery_count(const Delivery *delivery, ChunkState state);
