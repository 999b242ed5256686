// Memory that is taken piece by piece and given back all at once. Pieces are aligned to eight bytes, and
// named by four-byte places to keep tables small. It starts as `(Arena){}`.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A block's number, and an offset into it in units of eight bytes. No piece has the place 0.
typedef uint32_t Place;

constexpr int PLACE_OFFSET_BITS = 13;

typedef struct {
    uint8_t **blocks; // a large piece has one to itself
    uint32_t block_count;
    Place next;
    size_t room; // at `next`
    size_t bytes;
} Arena;

void arena_release(Arena *arena);

// Forgets every piece, but keeps one block for the next ones.
void arena_reset(Arena *arena);

// The piece is not zeroed. `size` is positive.
Place arena_take(Arena *arena, size_t size);

// Like realloc, to a larger size. `place` may be 0 if `old_size` is.
Place arena_grow(Arena *arena, Place place, size_t old_size, size_t size);

// Only a large piece's memory comes back before a reset.
void arena_drop(Arena *arena, Place place, size_t size);

// The address holds until the piece itself grows or is dropped.
static inline void *arena_at(const Arena *arena, Place place) {
    return arena->blocks[place >> PLACE_OFFSET_BITS] +
           ((size_t)(place & ((1U << PLACE_OFFSET_BITS) - 1)) * 8);
}
