#include "shared/step/shard_key.h"
#include "shared/work/key_list.h"
#include "shared/work/sink.h"

static bool note_found(void *context, Value stored, guint number, Error *error) {
    GHashTable *found = context;
    return number == NO_KEY || g_hash_table_add(found, GUINT_TO_POINTER(number)) ||
           fail_on_twins(stored, error);
}

// A delete would take a key's documents from all shards.
static bool check_for_twins(const Destination *destination, KeyList *keys, Error *error) {
    if (!shard_key_lets_ids_repeat(destination->shard_key) || !g_str_equal(keys->paths[0], "_id") ||
        keys->paths[1]) {
        return true;
    }
    g_autoptr(GHashTable) found = g_hash_table_new(nullptr, nullptr);
    g_autoptr(bson_t) options = BCON_NEW("projection", "{", "_id", BCON_INT32(1), "}");
    return key_list_look_up(keys, destination, (Value){}, options, note_found, found, error);
}

int64_t sink_delete_keys(const Sink *sink, const Batch *batch, const char *const *key, Error *error) {
    g_auto(KeyList) keys = key_list_new(key);
    for (size_t index = 0; index < batch_count(batch); index++) {
        key_list_add(&keys, batch_result(batch, index));
    }
    if (!check_for_twins(&sink->destination, &keys, error)) {
        return -1;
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
