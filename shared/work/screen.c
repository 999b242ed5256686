#include "shared/work/screen.h"

#include "shared/work/key_list.h"

struct Screen {
    bson_t *listing;
    GPtrArray *indexes; // of UniqueIndex
};

typedef struct {
    const char *name;
    const char **paths;
    bson_t *options; // project the key's fields, so that the index alone answers
} UniqueIndex;

// One index and one batch.
typedef struct {
    const UniqueIndex *index;
    KeyList keys;
    guint *numbers; // of each result's key
    bool *taken;    // by the key's number
} Sieve;

static void index_destroy(void *pointer) {
    UniqueIndex *index = pointer;
    g_free((void *)index->paths);
    bson_destroy(index->options);
    g_free(index);
}

static UniqueIndex *index_new(Value spec) {
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(bson_t) projection = bson_new();
    bool within_id = false;
    FOR_EACH_FIELD (field, value_field(spec, "key")) {
        g_ptr_array_add(paths, (void *)field.name);
        BSON_APPEND_INT32(projection, field.name, 1);
        within_id = within_id || strcmp(field.name, "_id") == 0 || g_str_has_prefix(field.name, "_id.");
    }
    if (!within_id) {
        BSON_APPEND_INT32(projection, "_id", 0);
    }
    g_ptr_array_add(paths, nullptr);
    UniqueIndex *index = g_new(UniqueIndex, 1);
    *index =
        (UniqueIndex){value_text(value_field(spec, "name")), (const char **)g_ptr_array_free(paths, false),
                      BCON_NEW("projection", BCON_DOCUMENT(projection))};
    return index;
}

Screen *screen_new(const Destination *destination, Error *error) {
    g_autoptr(bson_t) command = BCON_NEW("listIndexes", BCON_UTF8(destination->place.collection));
    bson_t *listing = client_read(destination->client, destination->place.database, command, error);
    if (!listing) {
        return nullptr;
    }
    Screen *screen = g_new(Screen, 1);
    *screen = (Screen){listing, g_ptr_array_new_with_free_func(index_destroy)};
    FOR_EACH_FIELD (index, value_at_path(value_of_bson(listing), "cursor.firstBatch")) {
        bool unique = value_integer(value_field(index.value, "unique")) ||
                      g_strcmp0(value_text(value_field(index.value, "name")), "_id_") == 0;
        if (unique && value_missing(value_field(index.value, "partialFilterExpression")) &&
            value_missing(value_field(index.value, "collation"))) {
            g_ptr_array_add(screen->indexes, index_new(index.value));
        }
    }
    return screen;
}

void screen_destroy(Screen *screen) {
    g_ptr_array_unref(screen->indexes);
    bson_destroy(screen->listing);
    g_free(screen);
}

static void sieve_release(void *pointer) {
    Sieve *sieve = pointer;
    key_list_release(&sieve->keys);
    g_free(sieve->numbers);
    g_free(sieve->taken);
}

static bool mark_taken(void *context, [[maybe_unused]] Value stored, guint number,
                       [[maybe_unused]] Error *error) {
    if (number != NO_KEY) {
        ((Sieve *)context)->taken[number] = true;
    }
    return true;
}

static bool add_sieve(GArray *sieves, const UniqueIndex *index, const Destination *destination,
                      const Batch *batch, Error *error) {
    size_t count = batch_count(batch);
    g_array_append_vals(
        sieves, &(Sieve){index, key_list_new(index->paths), g_new(guint, count), g_new0(bool, count)}, 1);
    Sieve *sieve = &g_array_index(sieves, Sieve, sieves->len - 1);
    for (size_t result = 0; result < count; result++) {
        sieve->numbers[result] = key_list_add(&sieve->keys, batch_result(batch, result));
    }
    return key_list_look_up(&sieve->keys, destination, (Value){}, index->options, mark_taken, sieve, error);
}

// For the results of one item. The caller frees it.
static char *find_clash(const GArray *sieves, size_t first, size_t end) {
    for (guint index = 0; index < sieves->len; index++) {
        const Sieve *sieve = &g_array_index(sieves, Sieve, index);
        for (size_t result = first; result < end; result++) {
            guint number = sieve->numbers[result];
            if (number != NO_KEY && sieve->taken[number]) {
                g_autofree char *key = value_excerpt(value_document(sieve->keys.keys->pdata[number]));
                return g_strdup_printf("E11000 duplicate key error index: %s dup key: %s", sieve->index->name,
                                       key);
            }
        }
    }
    return nullptr;
}

bool screen_batch(const Screen *screen, const Destination *destination, Batch *batch, RefuseItem *refuse,
                  void *context, Error *error) {
    g_autoptr(GArray) sieves = g_array_new(false, false, sizeof(Sieve));
    g_array_set_clear_func(sieves, sieve_release);
    for (guint index = 0; index < screen->indexes->len; index++) {
        if (!add_sieve(sieves, screen->indexes->pdata[index], destination, batch, error)) {
            return false;
        }
    }
    guint kept = 0;
    for (size_t first = 0, end = 0; first < batch_count(batch); first = end) {
        while (end < batch_count(batch) && batch_item(batch, end) == batch_item(batch, first)) {
            end++;
        }
        g_autofree char *clash = find_clash(sieves, first, end);
        if (clash && !refuse(context, batch_item(batch, first), clash, error)) {
            return false;
        }
        for (size_t result = first; !clash && result < end; result++) {
            for (guint index = 0; index < sieves->len; index++) {
                Sieve *sieve = &g_array_index(sieves, Sieve, index);
                mark_taken(sieve, (Value){}, sieve->numbers[result], error);
            }
            g_array_index(batch->entries, BatchEntry, kept++) =
                g_array_index(batch->entries, BatchEntry, result);
        }
    }
    g_array_set_size(batch->entries, kept);
    return true;
}
