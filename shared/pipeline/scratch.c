#include "shared/pipeline/scratch.h"

constexpr size_t RETAINED_BYTES = (size_t)256 * 1024;

void scratch_release(Scratch *scratch) {
    for (uint32_t index = 0; index < scratch->count; index++) {
        buffer_release(&scratch->slots[index]->buffer);
        g_free(scratch->slots[index]);
    }
    g_free((void *)scratch->slots);
    *scratch = (Scratch){};
}

void scratch_grow(Scratch *scratch) {
    scratch->slots = g_renew(ScratchSlot *, (void *)scratch->slots, (size_t)scratch->count + 1);
    scratch->slots[scratch->count++] = g_new0(ScratchSlot, 1);
}

Buffer *scratch_take(Scratch *scratch, Error *error) {
    size_t held = 0;
    for (uint32_t index = 0; index < scratch->buffered; index++) {
        held += scratch->slots[index]->buffer.size;
    }
    if (!scratch_admits(held, error)) {
        return nullptr;
    }
    ScratchSlot *slot = scratch_take_slot(scratch);
    scratch->buffered = scratch->taken;
    return &slot->buffer;
}

void scratch_recycle(Buffer *buffer) {
    if (buffer->capacity > RETAINED_BYTES) {
        buffer_release(buffer);
    }
    buffer->size = 0;
}

bool scratch_admits(size_t size, Error *error) {
    return size <= MAX_INTERMEDIATE_BYTES ||
           FAIL(error, ERROR_ITEM, "an intermediate result is larger than %zu MiB",
                MAX_INTERMEDIATE_BYTES >> 20);
}
