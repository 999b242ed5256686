#include "reader_node/delivery/chunk.h"

#include "shared/work/watch.h"

// A worker's trail names a killing item sooner. This is for deaths that leave none, as on receiving.
constexpr int64_t FATAL_LOSSES = 10;

Chunk *chunk_new(const Partition *partition, Range range, Range cut_from) {
    Chunk *chunk = g_new(Chunk, 1);
    *chunk = (Chunk){.partition = partition,
                     .span = span_new(range),
                     .cut_from = span_new(cut_from),
                     .cut_at = g_get_monotonic_time()};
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

static Value slab_start(const Chunk *chunk) {
    Value from = span_range(&chunk->span).from;
    return value_empty(from) ? value_field(value_of_bson(chunk->partition->context), "first") : from;
}

// Not above 0 for a range, or for a slab that runs to its file's end.
static int64_t count_items(const Chunk *chunk) {
    if (chunk->is_slab) {
        return value_integer(value_field(span_range(&chunk->span).to, "record")) -
               value_integer(value_field(slab_start(chunk), "record"));
    }
    const uint8_t *items = chunk->items ? g_bytes_get_data(chunk->items, nullptr) : nullptr;
    int64_t count = 0;
    for (size_t offset = 0; items && offset < chunk->bytes; offset += read_uint32(items + offset)) {
        count++;
    }
    return count;
}

int64_t chunk_items_left(const Chunk *chunk) {
    int64_t count = count_items(chunk);
    return count > chunk->committed_items ? count - MAX(chunk->committed_items, 0) : INT64_MAX;
}

char *chunk_describe(const Chunk *chunk) {
    if (!chunk->items) {
        g_autofree char *from = value_excerpt(span_range(&chunk->span).from);
        return g_strdup_printf("the range from %s on", from);
    }
    if (chunk->is_slab) {
        return g_strdup_printf("the records of %s from line %" PRId64 " on", chunk->partition->name,
                               value_integer(value_field(slab_start(chunk), "line")));
    }
    const uint8_t *items = g_bytes_get_data(chunk->items, nullptr);
    int64_t count = count_items(chunk);
    g_autofree char *first = value_excerpt(value_field(value_document(items), "_id"));
    return count == 1 ? g_strdup_printf("the item with _id %s", first)
                      : g_strdup_printf("the %" PRId64 " items from _id %s on", count, first);
}

void chunk_note_progress(Chunk *chunk, const Header *header, bool current, TimeUse *all_time) {
    if ((int64_t)header->items > chunk->committed_items) {
        chunk->committed_items = (int64_t)header->items;
        chunk->losses = 0;
    }
    if (current) {
        TimeUse told = header_time_use(header);
        TimeUse news = time_use_since(&told, &chunk->time);
        time_use_add(&chunk->time, &news);
        time_use_add(all_time, &news);
        chunk->handed_back = header->type == MESSAGE_RETURNED && header->items > 0;
    }
}

bool chunk_take_back(Chunk *chunk, bool lost, Error *error) {
    chunk->state = CHUNK_HELD;
    chunk->was_lost = lost;
    chunk->losses += lost;
    if (chunk->losses < FATAL_LOSSES) {
        return true;
    }
    g_autofree char *items = chunk_describe(chunk);
    return FAIL(error, ERROR_PERMANENT,
                "%" PRId64 " workers have died with %s; see their logs, and whether they run out of memory",
                chunk->losses, items);
}
