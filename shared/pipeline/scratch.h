// Memory for the values that expressions compute: a stack of buffers that are used again for each item, so
// that nothing is allocated in the steady state. It starts as `(Scratch){}`.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

// A value on the way may be larger than a document, as on the server, but not without bound.
constexpr size_t MAX_INTERMEDIATE_BYTES = 4 * (size_t)MAX_DOCUMENT_BYTES;

typedef struct {
    GPtrArray *buffers;
    uint32_t taken;
} Scratch;

void scratch_release(Scratch *scratch);

// An empty buffer, valid until a rewind to an earlier `taken`. Fails if those taken hold too much.
Buffer *scratch_take(Scratch *scratch, Error *error);

// Gives back the buffers taken since `taken` was read.
void scratch_rewind(Scratch *scratch, uint32_t taken);

// Empties a buffer for the next item, and frees what an unusually large one made it grow.
void scratch_recycle(Buffer *buffer);

// Whether an intermediate result may grow to `size` bytes.
bool scratch_admits(size_t size, Error *error);
