#include "shared/source/source.h"

GBytes *source_take(Source *source, Value *item, size_t most_bytes, int64_t most_items, Error *error) {
    g_auto(Buffer) items = {};
    buffer_grow(&items, most_items ? MIN((size_t)most_items * item->size, most_bytes) : most_bytes);
    int64_t count = 0;
    do {
        buffer_append(&items, item->data, item->size);
        if (!source->next(source, item, error)) {
            return nullptr;
        }
    } while (!value_missing(*item) && ++count != most_items && items.size + item->size <= most_bytes);
    // Trimming a nearly full one would leave a hole in the heap that is just too small for the next.
    size_t kept = items.size < items.capacity / 4 * 3 ? items.size : items.capacity;
    return g_bytes_new_take(g_realloc(g_steal_pointer(&items.data), kept), items.size);
}
