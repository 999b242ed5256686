#include "shared/pipeline/join/memo.h"

typedef struct {
    uint32_t key_size;
    uint32_t value_size;
    uint8_t key_type;
    uint8_t value_type;
    uint8_t bytes[];
} Entry;

static Pair pair_at(const Memo *memo, Place place) {
    const Entry *entry = arena_at(&memo->arena, place);
    return (Pair){{entry->bytes, entry->key_size, entry->key_type},
                  {entry->bytes + entry->key_size, entry->value_size, entry->value_type}};
}

static Value key_at(const void *memo, uint32_t place) {
    return pair_at(memo, place).key;
}

void memo_release(Memo *memo) {
    arena_release(&memo->arena);
    memo->lookup = (Lookup){};
}

void memo_clear(Memo *memo) {
    arena_reset(&memo->arena);
    memo->lookup = (Lookup){};
}

Value memo_get(const Memo *memo, Value key) {
    Place place = lookup_find(&memo->lookup, &memo->arena, key, (uint32_t)value_hash(key), key_at, memo);
    return place ? pair_at(memo, place).value : (Value){};
}

Pair memo_put(Memo *memo, Value key, Value value) {
    Place place = arena_take(&memo->arena, sizeof(Entry) + key.size + value.size);
    Entry *entry = arena_at(&memo->arena, place);
    *entry = (Entry){key.size, value.size, (uint8_t)key.type, (uint8_t)value.type};
    if (key.size > 0) {
        memcpy(entry->bytes, key.data, key.size);
    }
    if (value.size > 0) {
        memcpy(entry->bytes + key.size, value.data, value.size);
    }
    lookup_add(&memo->lookup, &memo->arena, (uint32_t)value_hash(key), place);
    return pair_at(memo, place);
}
