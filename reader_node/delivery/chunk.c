#include "reader_node/delivery/chunk.h"

Chunk *chunk_new(const Partition *partition, Range range, Range cut_from) {
    Chunk *chunk = g_new(Chunk, 1);
    *chunk = (Chunk){.partition = partition, .span = span_new(range), .cut_from = span_new(cut_from)};
    return chunk;
}

void chunk_destroy(Chunk *chunk) {
    span_release(&chunk->span);
    span_release(&chunk->cut_from);
    g_bytes_unref(chunk->items);
    g_bytes_unref(chunk->step);
    g_bytes_unref(chunk->report);
    g_bytes_unref(chunk->piece);
    bson_destroy(chunk->resume);
    g_free(chunk);
}

char *chunk_describe(const Chunk *chunk) {
    if (!chunk->items) {
        g_autofree char *from = value_excerpt(span_range(&chunk->span).from);
        return g_strdup_printf("the range from %s on", from);
    }
    Value context = value_of_bson(chunk->partition->context);
    if (chunk->is_slab) {
        Value from = span_range(&chunk->span).from;
        return g_strdup_printf(
            "the records of %s from line %" PRId64 " on", chunk->partition->name,
            value_integer(value_field(value_empty(from) ? value_field(context, "first") : from, "line")));
    }
    const uint8_t *items = g_bytes_get_data(chunk->items, nullptr);
    size_t count = 0;
    for (size_t offset = 0; offset < chunk->bytes; offset += read_uint32(items + offset)) {
        count++;
    }
    g_autofree char *first = value_excerpt(value_field(value_document(items), "_id"));
    return count == 1 ? g_strdup_printf("the item with _id %s", first)
                      : g_strdup_printf("the %zu items from _id %s on", count, first);
}
