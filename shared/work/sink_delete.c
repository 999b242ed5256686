#include "shared/work/key_list.h"
#include "shared/work/sink.h"

int64_t sink_delete_keys(const Sink *sink, const Batch *batch, const char *const *key, Error *error) {
    g_auto(KeyList) keys = key_list_new(key);
    for (size_t index = 0; index < batch_count(batch); index++) {
        key_list_add(&keys, batch_result(batch, index));
    }
    int64_t deleted = 0;
    guint next = 0;
    for (bson_t *filter; (filter = key_list_filter(&keys, &next));) {
        int64_t more = bulk_delete(&sink->destination, filter, error);
        if (more < 0) {
            return -1;
        }
        deleted += more;
    }
    return deleted;
}

// The key has a unique index, so no result deletes more than one document.
bool sink_delete(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error) {
    int64_t deleted = sink_delete_keys(sink, batch, (const char *const *)sink->step->key, error);
    *unchanged += (int64_t)batch_count(batch) - deleted;
    return deleted >= 0;
}
