// Memory for the values that expressions compute: a stack of buffers that are used again for each item, so
// that nothing is allocated in the steady state. It starts as `(Scratch){}`.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

// A value on the way may be larger than a document, as on the server, but not without bound.
constexpr size_t MAX_INTERMEDIATE_BYTES = 4 * (size_t)MAX_DOCUMENT_BYTES;

constexpr size_t SCRATCH_CELL_BYTES = 16;

// Whoever takes it uses one of its two parts.
typedef struct {
    Buffer buffer;
    uint8_t cell[SCRATCH_CELL_BYTES];
} ScratchSlot;

typedef struct {
    ScratchSlot **slots;
    uint32_t count;
    uint32_t taken;
    uint32_t buffered; // no buffer is in use from this slot on
} Scratch;

void scratch_release(Scratch *scratch);

// An empty buffer, valid until a rewind to an earlier `taken`. Fails if those taken hold too much.
Buffer *scratch_take(Scratch *scratch, Error *error);

void scratch_grow(Scratch *scratch);

static inline ScratchSlot *scratch_take_slot(Scratch *scratch) {
    if (scratch->taken == scratch->count) {
        scratch_grow(scratch);
    }
    return scratch->slots[scratch->taken++];
}

// Room for a number or the like. It is valid as long as a buffer would be, and costs far less.
static inline uint8_t *scratch_take_cell(Scratch *scratch) {
    return scratch_take_slot(scratch)->cell;
}

// Empties a buffer for the next item, and frees what an unusually large one made it grow.
void scratch_recycle(Buffer *buffer);

// Gives back the buffers and cells taken since `taken` was read.
static inline void scratch_rewind(Scratch *scratch, uint32_t taken) {
    while (scratch->buffered > taken) {
        scratch_recycle(&scratch->slots[--scratch->buffered]->buffer);
    }
    scratch->taken = MIN(scratch->taken, taken);
}

// Whether an intermediate result may grow to `size` bytes.
bool scratch_admits(size_t size, Error *error);
