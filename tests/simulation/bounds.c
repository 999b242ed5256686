// Watches the chunks that a reader holds, for the bounds on its memory and on how far it runs ahead.
#include "reader_node/delivery/delivery.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/world.h"

// As docs/architecture.md gives it.
constexpr guint WINDOW = 1024;

static size_t bytes_of(const Chunk *chunk) {
    return (chunk->items ? g_bytes_get_size(chunk->items) : 0) +
           (chunk->piece ? g_bytes_get_size(chunk->piece) : 0);
}

REPLACE(delivery_add);
void simulated_delivery_add(Delivery *delivery, Chunk *chunk) {
    GPtrArray *chunks = world.process->chunks;
    size_t held = 0;
    for (guint index = 0; index < chunks->len; index++) {
        held += bytes_of(chunks->pdata[index]);
    }
    if (held > 0 && held + bytes_of(chunk) > world.scenario.reader_bytes / 6) {
        violate("the reader takes %zu bytes more while it holds %zu", bytes_of(chunk), held);
    }
    g_ptr_array_add(chunks, chunk);
    world.widest_window = MAX(world.widest_window, chunks->len);
    if (chunks->len > WINDOW) {
        violate("the reader is %u chunks ahead of its checkpoint", chunks->len);
    }
    real_delivery_add(delivery, chunk);
}

REPLACE(chunk_destroy);
void simulated_chunk_destroy(Chunk *chunk) {
    g_ptr_array_remove(world.process->chunks, chunk);
    real_chunk_destroy(chunk);
}

REPLACE(delivery_receive);
bool simulated_delivery_receive(Delivery *delivery, const Message *message, Error *error) {
    bool good = real_delivery_receive(delivery, message, error);
    const GPtrArray *chunks = world.process->chunks;
    int32_t out = 0;
    const Partition *last = nullptr;
    for (guint index = 0; index < chunks->len; index++) {
        const Chunk *chunk = chunks->pdata[index];
        if (chunk->state == CHUNK_SENT) {
            out += world.scenario.ordered || !chunk->items || chunk->partition != last;
            last = chunk->partition;
        }
    }
    int32_t grid = world.scenario.ordered ? 1 : world.scenario.grid;
    if (grid > 0 && out > grid) {
        violate("%d units are out on a grid of %d", out, grid);
    }
    return good;
}
