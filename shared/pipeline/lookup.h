// An open-addressing hash table in an arena. An entry is any number but 0, from which the caller can find a
// value. It starts as `(Lookup){}`.
#pragma once

#include "shared/pipeline/arena.h"
#include "shared/value/order.h"

typedef struct {
    uint32_t hash;
    uint32_t entry; // 0 in a free slot
} Slot;

typedef struct {
    Place slots;
    uint32_t capacity; // a power of two
    uint32_t count;
} Lookup;

typedef Value ValueOfEntry(const void *context, uint32_t entry);

// Starts to load the memory that lookup_find will need.
static inline void lookup_prefetch(const Lookup *lookup, const Arena *arena, uint32_t hash) {
    if (lookup->count > 0) {
        __builtin_prefetch((const Slot *)arena_at(arena, lookup->slots) + (hash & (lookup->capacity - 1)));
    }
}

// The entry whose value equals `value`, or 0. `hash` is the low half of its value_hash.
static inline uint32_t lookup_find(const Lookup *lookup, const Arena *arena, Value value, uint32_t hash,
                                   ValueOfEntry *value_of, const void *context) {
    if (lookup->count == 0) {
        return 0;
    }
    const Slot *slots = arena_at(arena, lookup->slots);
    for (uint32_t probe = hash;; probe++) {
        Slot slot = slots[probe & (lookup->capacity - 1)];
        if (!slot.entry || (slot.hash == hash && value_equal(value_of(context, slot.entry), value))) {
            return slot.entry;
        }
    }
}

// Adds an entry for a value that was not found.
void lookup_add(Lookup *lookup, Arena *arena, uint32_t hash, uint32_t entry);
