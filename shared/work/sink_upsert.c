// The server upserts many times more slowly than it inserts. So the batch's keys are looked up at once, in
// the same transaction; then the absent are inserted, the identical left alone and the rest replaced.
#include "shared/work/sink.h"

#include "shared/value/order.h"

// The results that share a key. They count as if written one after another, and the last one stays.
typedef struct {
    Value key; // a document of the key's fields
    size_t first;
    size_t last;
    GBytes *stored; // {_id: ...} of the target's document, if it has one
    bool stored_is_first;
    bool stored_is_last;
} Group;

typedef struct {
    const Sink *sink;
    const Batch *batch;
    GStringChunk *keys;
    GArray *groups;
    GHashTable *by_key;
    Buffer scratch;
    int64_t unchanged;
    bool in_branches; // the keys cannot be listed under $in
} Upsert;

static void release_group(void *group) {
    g_clear_pointer(&((Group *)group)->stored, g_bytes_unref);
}

static void upsert_release(Upsert *upsert) {
    g_string_chunk_free(upsert->keys);
    g_array_unref(upsert->groups);
    g_hash_table_unref(upsert->by_key);
    buffer_release(&upsert->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upsert, upsert_release)

static guint hash_key(const void *key) {
    return (guint)value_hash(value_document(key));
}

static gboolean same_key(const void *left, const void *right) {
    return value_compare(value_document(left), value_document(right)) == 0;
}

// The result lies in the scratch buffer.
static bool take_key(Upsert *upsert, Value document, Value *key, Error *error) {
    upsert->scratch.size = 0;
    size_t start = buffer_open_document(&upsert->scratch);
    for (char **path = upsert->sink->step->key; *path; path++) {
        Value value = value_at_path(document, *path);
        bool unset = value_missing(value) || (value.type == BSON_TYPE_NULL && strcmp(*path, "_id") != 0);
        if (unset || value.type == BSON_TYPE_ARRAY || value.type == BSON_TYPE_UNDEFINED ||
            value.type == BSON_TYPE_REGEX) {
            return FAIL(error, ERROR_ITEM, "its key field `%s` is %s, and must be a single value", *path,
                        value_type_name(value));
        }
        buffer_append_field(&upsert->scratch, *path, strlen(*path), value);
    }
    *key = buffer_close_document(&upsert->scratch, start);
    return true;
}

static bool same_but_for_id(Value left, Value right) {
    Value left_id = value_field(left, "_id");
    Value right_id = value_field(right, "_id");
    const uint8_t *left_rest = left_id.data + left_id.size;
    const uint8_t *right_rest = right_id.data + right_id.size;
    size_t size = (size_t)(left.data + left.size - left_rest);
    return size == (size_t)(right.data + right.size - right_rest) && memcmp(left_rest, right_rest, size) == 0;
}

static Group *find_group(const Upsert *upsert, Value key) {
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(upsert->by_key, key.data));
    return number ? &g_array_index(upsert->groups, Group, number - 1) : nullptr;
}

static bool starts_with_dollar(Value document) {
    Field first = {};
    return value_next_field(document, &first) && first.name[0] == '$';
}

static bool add_result(Upsert *upsert, size_t index, Error *error) {
    Value result = batch_result(upsert->batch, index);
    Value key;
    if (!take_key(upsert, result, &key, error)) {
        batch_blame(upsert->batch, index, error);
        return false;
    }
    Group *group = find_group(upsert, key);
    if (group) {
        upsert->unchanged += same_but_for_id(result, batch_result(upsert->batch, group->last));
        group->last = index;
        return true;
    }
    // $in refuses a document that looks like an operator.
    upsert->in_branches |= starts_with_dollar(value_field(key, upsert->sink->step->key[0]));
    char *kept = g_string_chunk_insert_len(upsert->keys, (const char *)key.data, key.size);
    Group added = {.key = value_document((const uint8_t *)kept), .first = index, .last = index};
    g_array_append_val(upsert->groups, added);
    g_hash_table_insert(upsert->by_key, kept, GSIZE_TO_POINTER(upsert->groups->len));
    return true;
}

// {path: {operator: ...}}, up to the operand, which the caller appends.
static size_t open_condition(Buffer *filter, const char *path, const char *operator, bson_type_t operand) {
    buffer_append_name(filter, BSON_TYPE_DOCUMENT, path, strlen(path));
    size_t condition = buffer_open_document(filter);
    buffer_append_name(filter, operand, operator, strlen(operator));
    return condition;
}

// {path: {$in: [...]}}, or in branches {$or: [{path: {$eq: ...}, ...}, ...]}.
static Value build_filter(const Upsert *upsert, guint from, guint to, Buffer *filter) {
    char **paths = upsert->sink->step->key;
    size_t start = buffer_open_document(filter);
    size_t condition = 0;
    if (upsert->in_branches) {
        buffer_append_name(filter, BSON_TYPE_ARRAY, "$or", 3);
    } else {
        condition = open_condition(filter, paths[0], "$in", BSON_TYPE_ARRAY);
    }
    size_t list = buffer_open_document(filter);
    for (guint index = from; index < to; index++) {
        Value key = g_array_index(upsert->groups, Group, index).key;
        Value element = upsert->in_branches ? key : value_field(key, paths[0]);
        buffer_append_index(filter, element.type, index - from);
        if (!upsert->in_branches) {
            buffer_append(filter, element.data, element.size);
            continue;
        }
        size_t branch = buffer_open_document(filter);
        FOR_EACH_FIELD (field, key) {
            size_t equality = open_condition(filter, field.name, "$eq", field.value.type);
            buffer_append(filter, field.value.data, field.value.size);
            buffer_close_document(filter, equality);
        }
        buffer_close_document(filter, branch);
    }
    buffer_close_document(filter, list);
    if (!upsert->in_branches) {
        buffer_close_document(filter, condition);
    }
    return buffer_close_document(filter, start);
}

static bool note_stored(Upsert *upsert, Value stored, Error *error) {
    Value key;
    Group *group = take_key(upsert, stored, &key, error) ? find_group(upsert, key) : nullptr;
    if (!group) {
        g_autofree char *id = value_excerpt(value_field(stored, "_id"));
        return FAIL(error, ERROR_PERMANENT, "its document with _id %s has an array in a key field", id);
    }
    g_autoptr(bson_t) id = bson_new();
    value_append_to(id, "_id", value_field(stored, "_id"));
    release_group(group);
    group->stored = g_bytes_new(bson_get_data(id), id->len);
    group->stored_is_first = same_but_for_id(stored, batch_result(upsert->batch, group->first));
    group->stored_is_last = same_but_for_id(stored, batch_result(upsert->batch, group->last));
    return true;
}

static bool look_up(Upsert *upsert, guint from, guint to, Error *error) {
    const Destination *destination = &upsert->sink->destination;
    g_auto(Buffer) bytes = {};
    g_autoptr(bson_t) filter = value_to_bson(build_filter(upsert, from, to, &bytes));
    g_autoptr(Cursor) cursor = client_find(destination->client, destination->place.database,
                                           destination->place.collection, filter, nullptr, READ_PRIMARY);
    Value stored;
    while (cursor_next(cursor, &stored, error)) {
        if (value_missing(stored)) {
            return true;
        }
        if (!note_stored(upsert, stored, error)) {
            break;
        }
    }
    return false;
}

static bool write_groups(Upsert *upsert, Error *error) {
    g_autoptr(GArray) inserts = bulk_entries_new();
    g_autoptr(GArray) replacements = bulk_entries_new();
    for (guint index = 0; index < upsert->groups->len; index++) {
        const Group *group = &g_array_index(upsert->groups, Group, index);
        BulkEntry entry = {.index = group->last};
        if (group->stored) {
            entry.id = value_field(value_document(g_bytes_get_data(group->stored, nullptr)), "_id");
        } else if (group->first != group->last) {
            entry.id = value_field(batch_result(upsert->batch, group->first), "_id");
        }
        upsert->unchanged += group->stored_is_first;
        if (!group->stored_is_last) {
            g_array_append_val(group->stored ? replacements : inserts, entry);
        }
    }
    // A replacement may free a unique value that an insert takes.
    return bulk_replace(&upsert->sink->destination, upsert->batch, replacements, error) &&
           bulk_insert(&upsert->sink->destination, upsert->batch, inserts, nullptr, error);
}

bool sink_upsert(const Sink *sink, const Batch *batch, int64_t *unchanged, Error *error) {
    g_auto(Upsert) upsert = {.sink = sink,
                             .batch = batch,
                             .keys = g_string_chunk_new(1 << 16),
                             .groups = g_array_new(false, false, sizeof(Group)),
                             .by_key = g_hash_table_new(hash_key, same_key),
                             .in_branches = sink->step->key[1] != nullptr};
    g_array_set_clear_func(upsert.groups, release_group);
    for (size_t index = 0; index < batch_count(batch); index++) {
        if (!add_result(&upsert, index, error)) {
            return false;
        }
    }
    // The server plans each branch of an $or by itself, which gets slow when there are many.
    guint stride = upsert.in_branches ? 200 : upsert.groups->len;
    for (guint from = 0; from < upsert.groups->len; from += stride) {
        if (!look_up(&upsert, from, MIN(from + stride, upsert.groups->len), error)) {
            return false;
        }
    }
    bool written = write_groups(&upsert, error);
    *unchanged += upsert.unchanged;
    return written;
}
