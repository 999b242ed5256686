#include "shared/pipeline/arena.h"

#include <glib.h>

constexpr size_t BLOCK_BYTES = (size_t)8 << PLACE_OFFSET_BITS;
constexpr size_t LARGE_BYTES = BLOCK_BYTES / 8;

static void free_blocks_from(Arena *arena, uint32_t first) {
    while (arena->block_count > first) {
        g_free(arena->blocks[--arena->block_count]);
    }
}

void arena_release(Arena *arena) {
    free_blocks_from(arena, 0);
    g_free(arena->blocks);
    *arena = (Arena){};
}

void arena_reset(Arena *arena) {
    if (arena->block_count > 0) {
        free_blocks_from(arena, 1);
        arena->next = 1;
        arena->room = BLOCK_BYTES - 8;
        arena->bytes = BLOCK_BYTES;
    }
}

static Place add_block(Arena *arena, size_t size) {
    uint32_t count = arena->block_count++;
    g_assert(count < 1U << (32 - PLACE_OFFSET_BITS)); // 4 GiB at the least
    arena->blocks = g_renew(uint8_t *, arena->blocks, arena->block_count);
    arena->blocks[count] = g_malloc(size);
    arena->bytes += size;
    return count << PLACE_OFFSET_BITS;
}

Place arena_take(Arena *arena, size_t size) {
    if (arena->block_count == 0) {
        add_block(arena, BLOCK_BYTES);
        arena_reset(arena);
    }
    if (size >= LARGE_BYTES) {
        return add_block(arena, size);
    }
    size_t units = (size + 7) / 8;
    if (units * 8 > arena->room) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->room = BLOCK_BYTES;
    }
    Place place = arena->next;
    arena->next += (Place)units;
    arena->room -= units * 8;
    return place;
}

Place arena_grow(Arena *arena, Place place, size_t old_size, size_t size) {
    if (old_size >= LARGE_BYTES) {
        uint8_t **block = &arena->blocks[place >> PLACE_OFFSET_BITS];
        *block = g_realloc(*block, size);
        arena->bytes += size - old_size;
        return place;
    }
    Place grown = arena_take(arena, size);
    if (old_size > 0) {
        memcpy(arena_at(arena, grown), arena_at(arena, place), old_size);
    }
    return grown;
}

void arena_drop(Arena *arena, Place place, size_t size) {
    if (size >= LARGE_BYTES) {
        g_clear_pointer(&arena->blocks[place >> PLACE_OFFSET_BITS], g_free);
        arena->bytes -= size;
    }
}
