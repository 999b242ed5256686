// The distinct keys of some documents, numbered as they come, and the filters that find them all.
#pragma once

#include "shared/work/bulk.h"

typedef struct {
    const char *const *paths;
    GStringChunk *bytes;
    GPtrArray *keys; // each a document of the key's fields
    GHashTable *numbers;
    Buffer scratch;
    bool in_branches; // the keys cannot be listed under $in
} KeyList;

constexpr guint NO_KEY = G_MAXUINT;

// The paths of the key that is `_id` alone.
extern const char *const ID_KEY[];

// `paths` outlives the list.
KeyList key_list_new(const char *const *paths);
void key_list_release(KeyList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyList, key_list_release)

// Each of a key's fields must be a single value. It fails as ERROR_ITEM.
bool key_check(const char *const *paths, Value document, Error *error);

// Makes the buffer hold the key's fields as a document; missing if one is no single value.
Value key_of(const char *const *paths, Value document, Buffer *buffer);

// Both give the number of the document's key; NO_KEY if it has none, or if it is not listed.
guint key_list_add(KeyList *list, Value document);
guint key_list_find(KeyList *list, Value document);

// The filter for some of the keys from `*next` on, which it moves past them; nullptr after the last.
bson_t *key_list_filter(const KeyList *list, guint *next);

// Takes a stored document and the number of its key, which is NO_KEY if it matched as an array.
typedef bool TakeStored(void *context, Value stored, guint number, Error *error);

// For a look-up that has met a key for the second time. Returns false.
bool fail_on_twins(Value stored, Error *error);

// Reads the destination's documents that have these keys and match `filter`, which may be missing. `options`
// may be nullptr.
bool key_list_look_up(KeyList *list, const Destination *destination, Value filter, const bson_t *options,
                      TakeStored *take, void *context, Error *error);
