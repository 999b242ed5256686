// The server upserts many times more slowly than it inserts. So the batch's keys are looked up at once, in
// the same transaction; then the absent are inserted, the identical left alone and the rest replaced.
#include "shared/work/key_list.h"
#include "shared/work/sink.h"

// The results that share a key. They count as if written one after another, and the last one stays.
typedef struct {
    size_t first;
    size_t last;
    GBytes *stored;  // {_id: ...} of the target's document, if it has one
    BulkEntry entry; // for the last
    bool stored_is_first;
    bool stored_is_last;
} Group;

typedef struct {
    const Sink *sink;
    Batch *batch;
    KeyList keys;
    GArray *groups; // by the key's number
    int64_t unchanged;
} Upsert;

static void release_group(void *group) {
    g_clear_pointer(&((Group *)group)->stored, g_bytes_unref);
    bson_destroy(((Group *)group)->entry.address);
}

static void upsert_release(Upsert *upsert) {
    key_list_release(&upsert->keys);
    g_array_unref(upsert->groups);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upsert, upsert_release)

static bool same_but_for_id(Value left, Value right) {
    Value left_id = value_field(left, "_id");
    Value right_id = value_field(right, "_id");
    const uint8_t *left_rest = left_id.data + left_id.size;
    const uint8_t *right_rest = right_id.data + right_id.size;
    size_t size = (size_t)(left.data + left.size - left_rest);
    return size == (size_t)(right.data + right.size - right_rest) && memcmp(left_rest, right_rest, size) == 0;
}

static void add_result(Upsert *upsert, size_t index) {
    Value result = batch_result(upsert->batch, index);
    guint number = key_list_add(&upsert->keys, result);
    if (number == upsert->groups->len) {
        g_array_append_vals(upsert->groups, &(Group){.first = index, .last = index}, 1);
        return;
    }
    Group *group = &g_array_index(upsert->groups, Group, number);
    upsert->unchanged += same_but_for_id(result, batch_result(upsert->batch, group->last));
    group->last = index;
}

static bool note_stored(void *context, Value stored, guint number, Error *error) {
    Upsert *upsert = context;
    if (number == NO_KEY) {
        g_autofree char *id = value_excerpt(value_field(stored, "_id"));
        return FAIL(error, ERROR_PERMANENT, "its document with _id %s has an array in a key field", id);
    }
    Group *group = &g_array_index(upsert->groups, Group, number);
    if (group->stored) {
        return fail_on_twins(stored, error);
    }
    g_autoptr(bson_t) id = bson_new();
    value_append_to(id, "_id", value_field(stored, "_id"));
    group->entry.index = group->last;
    bulk_entry_aim(&group->entry, &upsert->sink->destination, upsert->batch, stored);
    group->stored = g_bytes_new(bson_get_data(id), id->len);
    group->stored_is_first = same_but_for_id(stored, batch_result(upsert->batch, group->first));
    group->stored_is_last = same_but_for_id(stored, batch_result(upsert->batch, group->last));
    return true;
}

static bool write_groups(Upsert *upsert, Error *error) {
    g_autoptr(GArray) inserts = bulk_entries_new();
    g_autoptr(GArray) replacements = bulk_entries_new();
    for (guint index = 0; index < upsert->groups->len; index++) {
        Group *group = &g_array_index(upsert->groups, Group, index);
        BulkEntry entry = {.index = group->last, .moves = group->entry.moves};
        if (group->stored) {
            entry.other = value_field(value_document(g_bytes_get_data(group->stored, nullptr)), "_id");
        } else if (group->first != group->last) {
            entry.other = value_field(batch_result(upsert->batch, group->first), "_id");
        }
        upsert->unchanged += group->stored_is_first;
        if (!group->stored_is_last) {
            entry.address = g_steal_pointer(&group->entry.address);
            g_array_append_val(group->stored ? replacements : inserts, entry);
        }
    }
    // A replacement may free a unique value that an insert takes.
    return bulk_replace(&upsert->sink->destination, upsert->batch, replacements, error) &&
           bulk_insert(&upsert->sink->destination, upsert->batch, inserts, nullptr, error);
}

bool sink_upsert(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error) {
    g_auto(Upsert) upsert = {.sink = sink,
                             .batch = batch,
                             .keys = key_list_new((const char *const *)sink->step->key),
                             .groups = g_array_new(false, false, sizeof(Group))};
    g_array_set_clear_func(upsert.groups, release_group);
    for (size_t index = 0; index < batch_count(batch); index++) {
        add_result(&upsert, index);
    }
    bool written =
        key_list_look_up(&upsert.keys, &sink->destination, (Value){}, nullptr, note_stored, &upsert, error) &&
        write_groups(&upsert, error);
    *unchanged += upsert.unchanged;
    return written;
}
