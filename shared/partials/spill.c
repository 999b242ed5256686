#include "shared/partials/spill.h"

bson_t *pages_order() {
    return BCON_NEW("first", BCON_INT32(1), "run", BCON_INT32(1));
}

bson_t *pages_index() {
    return BCON_NEW("level", BCON_INT32(1), "first", BCON_INT32(1), "run", BCON_INT32(1), "last",
                    BCON_INT32(1), "size", BCON_INT32(1));
}

void spill_release(Spill *spill) {
    buffer_release(&spill->partials);
}

// Within a document, a key that is an array is one entry of the index.
static void append_key(bson_t *page, const char *name, const uint8_t *partial) {
    g_autoptr(bson_t) key = bson_new();
    value_append_to(key, "k", value_field(value_document(partial), "_id"));
    BSON_APPEND_DOCUMENT(page, name, key);
}

bool spill_flush(Spill *spill, Error *error) {
    Buffer *partials = &spill->partials;
    if (partials->size == 0) {
        return true;
    }
    bson_oid_t id;
    bson_oid_init(&id, nullptr);
    g_autoptr(bson_t) page = BCON_NEW("_id", BCON_OID(&id), "level", BCON_INT64(spill->level));
    append_key(page, "first", partials->data);
    value_append_to(page, "run", spill->run);
    append_key(page, "last", partials->data + spill->last_offset);
    BCON_APPEND(page, "size", BCON_INT32((int32_t)partials->size), "data",
                BCON_BIN(BSON_SUBTYPE_BINARY, partials->data, (uint32_t)partials->size));
    partials->size = 0;
    return spill->emit(spill->context, value_of_bson(page), error);
}

// A large partial gets a page of its own, which a merge holds only while it is at that key.
bool spill_add(void *context, Value partial, Error *error) {
    Spill *spill = context;
    if (spill->partials.size + partial.size > PAGE_BYTES && !spill_flush(spill, error)) {
        return false;
    }
    spill->last_offset = spill->partials.size;
    buffer_append(&spill->partials, partial.data, partial.size);
    return true;
}
