// The transaction has read the items again, so each is what the target holds, or the commit meets a conflict.
#include "shared/work/sink.h"

bool sink_update(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error) {
    g_autoptr(GArray) entries = bulk_entries_new();
    for (size_t index = 0; index < batch_count(batch); index++) {
        BulkEntry entry = {.index = index, .other = tray_item(sink->tray, batch_item(batch, index))};
        if (value_identical(entry.other, batch_result(batch, index))) {
            ++*unchanged;
        } else {
            bulk_entry_aim(&entry, &sink->destination, batch, entry.other);
            g_array_append_val(entries, entry);
        }
    }
    return bulk_update(&sink->destination, batch, entries, error);
}
