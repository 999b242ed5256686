#include "reader_node/preview/holders.h"

#include "reader_node/preview/legible.h"

typedef struct {
    Value document;
    bool is_stored;
} Holder;

typedef struct {
    guint number;
    Holder holder;
} Earlier;

struct Holders {
    const char *name;
    GStrv paths;
    bson_t *among;
    KeyList keys;
    GArray *documents; // of Holder, by the key's number
    GArray *undoing;   // of Earlier
    GStringChunk *copies;
    size_t bytes;
};

Holders *holders_new(const char *name, GStrv paths, bson_t *among) {
    Holders *holders = g_new(Holders, 1);
    *holders = (Holders){name,
                         paths,
                         among,
                         key_list_new((const char *const *)paths),
                         g_array_new(false, true, sizeof(Holder)),
                         g_array_new(false, false, sizeof(Earlier)),
                         g_string_chunk_new(1 << 16),
                         0};
    return holders;
}

void holders_destroy(Holders *holders) {
    key_list_release(&holders->keys);
    g_strfreev(holders->paths);
    bson_destroy(holders->among);
    g_array_unref(holders->documents);
    g_array_unref(holders->undoing);
    g_string_chunk_free(holders->copies);
    g_free(holders);
}

const char *holders_name(const Holders *holders) {
    return holders->name;
}

size_t holders_bytes(const Holders *holders) {
    return holders->bytes;
}

static guint number_key(Holders *holders, Value document) {
    guint number = key_list_add(&holders->keys, document);
    g_array_set_size(holders->documents, holders->keys.keys->len);
    return number;
}

static void assign(Holders *holders, Value document, Value holder, bool is_stored) {
    guint number = number_key(holders, document);
    if (number == NO_KEY) {
        return;
    }
    if (!value_missing(holder)) {
        holder.data = (const uint8_t *)g_string_chunk_insert_len(holders->copies, (const char *)holder.data,
                                                                 holder.size);
        holders->bytes += holder.size;
    }
    Earlier earlier = {number, g_array_index(holders->documents, Holder, number)};
    g_array_append_val(holders->undoing, earlier);
    g_array_index(holders->documents, Holder, number) = (Holder){holder, is_stored};
}

void holders_set(Holders *holders, Value document, Value holder) {
    assign(holders, document, holder, false);
}

void holders_settle(Holders *holders, bool keep) {
    for (guint index = holders->undoing->len; !keep && index-- > 0;) {
        Earlier earlier = g_array_index(holders->undoing, Earlier, index);
        g_array_index(holders->documents, Holder, earlier.number) = earlier.holder;
    }
    g_array_set_size(holders->undoing, 0);
}

static bool note_stored(void *holders, Value stored, [[maybe_unused]] guint number,
                        [[maybe_unused]] Error *error) {
    assign(holders, stored, stored, true);
    return true;
}

bool holders_learn(Holders *holders, const Destination *target, const Batch *batch, Error *error) {
    g_auto(KeyList) fresh = key_list_new((const char *const *)holders->paths);
    for (size_t index = 0; index < batch_count(batch); index++) {
        Value result = batch_result(batch, index);
        if (key_list_find(&holders->keys, result) == NO_KEY) {
            key_list_add(&fresh, result);
            number_key(holders, result);
        }
    }
    bool learnt = !holders->among || key_list_look_up(&fresh, target, value_of_bson(holders->among), nullptr,
                                                      note_stored, holders, error);
    holders_settle(holders, true);
    return learnt;
}

static Holder holder_of(Holders *holders, Value document) {
    guint number = key_list_find(&holders->keys, document);
    return number == NO_KEY ? (Holder){} : g_array_index(holders->documents, Holder, number);
}

Value holders_find(Holders *holders, Value document) {
    return holder_of(holders, document).document;
}

bool holders_is_stored(Holders *holders, Value document) {
    return holder_of(holders, document).is_stored;
}

char *holders_describe_key(const Holders *holders, Value document) {
    GString *text = g_string_new("");
    for (char **path = holders->paths; *path; path++) {
        g_autofree char *value = legible_briefly(value_at_path(document, *path));
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", *path, value);
    }
    return g_string_free(text, false);
}
