#include "shared/pipeline/lookup.h"

static void put(Slot *slots, uint32_t capacity, Slot slot) {
    uint32_t probe = slot.hash;
    while (slots[probe & (capacity - 1)].entry) {
        probe++;
    }
    slots[probe & (capacity - 1)] = slot;
}

static void grow(Lookup *lookup, Arena *arena) {
    uint32_t capacity = MAX(4, 2 * lookup->capacity);
    Place place = arena_take(arena, capacity * sizeof(Slot));
    Slot *slots = memset(arena_at(arena, place), 0, capacity * sizeof(Slot));
    const Slot *old = arena_at(arena, lookup->slots);
    for (uint32_t index = 0; index < lookup->capacity; index++) {
        if (old[index].entry) {
            put(slots, capacity, old[index]);
        }
    }
    arena_drop(arena, lookup->slots, lookup->capacity * sizeof(Slot));
    lookup->slots = place;
    lookup->capacity = capacity;
}

void lookup_add(Lookup *lookup, Arena *arena, uint32_t hash, uint32_t entry) {
    if (lookup->count == lookup->capacity / 4 * 3) {
        grow(lookup, arena);
    }
    put(arena_at(arena, lookup->slots), lookup->capacity, (Slot){hash, entry});
    lookup->count++;
}
