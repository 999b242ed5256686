#include "shared/pipeline/scratch.h"

constexpr size_t RETAINED_BYTES = (size_t)256 * 1024;

static void destroy_buffer(void *buffer) {
    buffer_release(buffer);
    g_free(buffer);
}

void scratch_release(Scratch *scratch) {
    g_clear_pointer(&scratch->buffers, g_ptr_array_unref);
}

Buffer *scratch_take(Scratch *scratch, Error *error) {
    if (!scratch->buffers) {
        scratch->buffers = g_ptr_array_new_with_free_func(destroy_buffer);
    }
    size_t held = 0;
    for (uint32_t index = 0; index < scratch->taken; index++) {
        const Buffer *buffer = scratch->buffers->pdata[index];
        held += buffer->size;
    }
    if (!scratch_admits(held, error)) {
        return nullptr;
    }
    if (scratch->taken == scratch->buffers->len) {
        g_ptr_array_add(scratch->buffers, g_new0(Buffer, 1));
    }
    return scratch->buffers->pdata[scratch->taken++];
}

void scratch_rewind(Scratch *scratch, uint32_t taken) {
    while (scratch->taken > taken) {
        scratch_recycle(scratch->buffers->pdata[--scratch->taken]);
    }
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
