#include "shared/work/key_list.h"

#include "shared/source/position.h"
#include "shared/value/order.h"

// The server plans each branch of an $or by itself, which gets slow when there are many.
constexpr guint BRANCHES_PER_FILTER = 200;

const char *const ID_KEY[] = {"_id", nullptr};

static guint hash_key(const void *key) {
    return (guint)value_hash(value_document(key));
}

static gboolean same_key(const void *left, const void *right) {
    return value_compare(value_document(left), value_document(right)) == 0;
}

KeyList key_list_new(const char *const *paths) {
    return (KeyList){.paths = paths,
                     .bytes = g_string_chunk_new(1 << 16),
                     .keys = g_ptr_array_new(),
                     .numbers = g_hash_table_new(hash_key, same_key),
                     .in_branches = paths[1] != nullptr};
}

void key_list_release(KeyList *list) {
    g_string_chunk_free(list->bytes);
    g_ptr_array_unref(list->keys);
    g_hash_table_unref(list->numbers);
    buffer_release(&list->scratch);
}

static bool is_single(const char *path, Value value) {
    bool unset = value_missing(value) || (value.type == BSON_TYPE_NULL && strcmp(path, "_id") != 0);
    return !unset && value.type != BSON_TYPE_ARRAY && value.type != BSON_TYPE_UNDEFINED &&
           value.type != BSON_TYPE_REGEX;
}

bool key_check(const char *const *paths, Value document, Error *error) {
    for (; *paths; paths++) {
        Value value = value_at_path(document, *paths);
        if (!is_single(*paths, value)) {
            return FAIL(error, ERROR_ITEM, "its key field `%s` is %s, and must be a single value", *paths,
                        value_type_name(value));
        }
    }
    return true;
}

Value key_of(const char *const *paths, Value document, Buffer *buffer) {
    buffer->size = 0;
    buffer_open_document(buffer);
    for (const char *const *path = paths; *path; path++) {
        Value value = value_at_path(document, *path);
        if (!is_single(*path, value)) {
            return (Value){};
        }
        buffer_append_field(buffer, *path, strlen(*path), value);
    }
    return buffer_close_document(buffer, 0);
}

static guint number_of(const KeyList *list, Value key) {
    return value_missing(key) ? NO_KEY : GPOINTER_TO_UINT(g_hash_table_lookup(list->numbers, key.data)) - 1;
}

guint key_list_find(KeyList *list, Value document) {
    return number_of(list, key_of(list->paths, document, &list->scratch));
}

guint key_list_add(KeyList *list, Value document) {
    Value key = key_of(list->paths, document, &list->scratch);
    guint number = number_of(list, key);
    if (value_missing(key) || number != NO_KEY) {
        return number;
    }
    // $in refuses a document that looks like an operator.
    Field inner = {};
    list->in_branches |= value_next_field(value_field(key, list->paths[0]), &inner) && inner.name[0] == '$';
    char *kept = g_string_chunk_insert_len(list->bytes, (const char *)key.data, key.size);
    g_ptr_array_add(list->keys, kept);
    g_hash_table_insert(list->numbers, kept, GUINT_TO_POINTER(list->keys->len));
    return list->keys->len - 1;
}

// {path: {operator: ...}}, up to the operand, which the caller appends.
static size_t open_condition(Buffer *filter, const char *path, const char *operator, bson_type_t operand) {
    buffer_append_name(filter, BSON_TYPE_DOCUMENT, path, strlen(path));
    size_t condition = buffer_open_document(filter);
    buffer_append_name(filter, operand, operator, strlen(operator));
    return condition;
}

static void append_branch(Buffer *filter, Value key) {
    size_t branch = buffer_open_document(filter);
    FOR_EACH_FIELD (field, key) {
        size_t equality = open_condition(filter, field.name, "$eq", field.value.type);
        buffer_append(filter, field.value.data, field.value.size);
        buffer_close_document(filter, equality);
    }
    buffer_close_document(filter, branch);
}

// {path: {$in: [...]}}, or in branches {$or: [{path: {$eq: ...}, ...}, ...]}.
bson_t *key_list_filter(const KeyList *list, guint *next) {
    guint count = MIN(list->keys->len - *next, list->in_branches ? BRANCHES_PER_FILTER : G_MAXUINT);
    if (count == 0) {
        return nullptr;
    }
    g_auto(Buffer) filter = {};
    buffer_open_document(&filter);
    size_t condition = 0;
    if (list->in_branches) {
        buffer_append_name(&filter, BSON_TYPE_ARRAY, "$or", 3);
    } else {
        condition = open_condition(&filter, list->paths[0], "$in", BSON_TYPE_ARRAY);
    }
    size_t elements = buffer_open_document(&filter);
    for (guint index = 0; index < count; index++) {
        Value key = value_document(list->keys->pdata[(*next)++]);
        Value element = list->in_branches ? key : value_field(key, list->paths[0]);
        buffer_append_index(&filter, element.type, index);
        if (list->in_branches) {
            append_branch(&filter, key);
        } else {
            buffer_append(&filter, element.data, element.size);
        }
    }
    buffer_close_document(&filter, elements);
    if (!list->in_branches) {
        buffer_close_document(&filter, condition);
    }
    return value_to_bson(buffer_close_document(&filter, 0));
}

bool fail_on_twins(Value stored, Error *error) {
    g_autofree char *id = value_excerpt(value_field(stored, "_id"));
    return FAIL(
        error, ERROR_PERMANENT,
        "two documents of the target have the _id %s, as those on different shards can; give each its own",
        id);
}

bool key_list_look_up(KeyList *list, const Destination *destination, Value filter, const bson_t *options,
                      TakeStored *take, void *context, Error *error) {
    guint next = 0;
    for (bson_t *keys; (keys = key_list_filter(list, &next));) {
        g_autoptr(bson_t) query = filter_both(keys, value_to_bson(filter));
        g_autoptr(bson_t) in_one_batch = options ? bson_copy(options) : bson_new();
        BSON_APPEND_INT64(in_one_batch, "batchSize", (int64_t)list->keys->len + 1);
        g_autoptr(Cursor) cursor =
            client_find(destination->client, destination->place.database, destination->place.collection,
                        query, in_one_batch, READ_PRIMARY);
        Value stored;
        do {
            if (!cursor_next(cursor, &stored, error) ||
                (!value_missing(stored) && !take(context, stored, key_list_find(list, stored), error))) {
                return false;
            }
        } while (!value_missing(stored));
    }
    return true;
}
