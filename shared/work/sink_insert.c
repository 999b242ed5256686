#include "shared/work/sink.h"

// NOLINTNEXTLINE(readability-non-const-parameter): the type is SinkWrite.
bool sink_insert(const Sink *sink, Batch *batch, [[maybe_unused]] int64_t *unchanged, Error *error) {
    g_autoptr(GArray) entries = bulk_entries_of(batch);
    if (sink->assignment->path == PATH_TRANSACTION) {
        return bulk_insert(&sink->destination, batch, entries, nullptr, error);
    }
    // An earlier attempt wrote these very items, but the source may have been mended since.
    g_autoptr(GArray) replayed = bulk_entries_new();
    return bulk_insert(&sink->destination, batch, entries, replayed, error) &&
           bulk_replace(&sink->destination, batch, replayed, error);
}
