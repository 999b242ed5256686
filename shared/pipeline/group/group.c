#include "shared/pipeline/group/group.h"

// The longest of the states that do not grow, that of `$avg`, takes 64.
constexpr size_t FIXED_STATE_BYTES = 64;

Place group_new(const Layout *layout, Arena *arena, Value key) {
    Place place = arena_take(arena, sizeof(Group) + layout->states_size + key.size);
    Group *group = arena_at(arena, place);
    *group = (Group){.key_size = key.size & 0xFFFFFF, .key_type = (uint8_t)key.type};
    memset(group->bytes, 0, layout->states_size);
    if (key.size > 0) {
        memcpy(group->bytes + layout->states_size, key.data, key.size);
    }
    return place;
}

static size_t state_size(const Column *column, const Group *group, const Arena *arena, const Value *next) {
    if (!column->accumulator->saved_size) {
        return FIXED_STATE_BYTES;
    }
    if (!group) {
        return 5 + ELEMENT_BYTES + (next ? next->size : 0);
    }
    return column->accumulator->saved_size(group->bytes + column->offset, arena, next);
}

bool group_measure(const Layout *layout, const Group *group, const Arena *arena, Value key, const Value *next,
                   size_t *size, Error *error) {
    *size = 5 + 1 + sizeof "_id" + key.size;
    const Column *largest = nullptr;
    size_t largest_size = key.size;
    for (uint32_t index = 0; index < layout->count; index++) {
        size_t saved = state_size(&layout->columns[index], group, arena, next ? &next[index] : nullptr);
        *size += ELEMENT_BYTES + saved;
        if (saved > largest_size) {
            largest = &layout->columns[index];
            largest_size = saved;
        }
    }
    if (*size <= MAX_PARTIAL_BYTES) {
        return true;
    }
    g_autofree char *excerpt = value_excerpt(key);
    g_autofree char *culprit = largest
                                   ? g_strdup_printf("`%s` (`%s`)", largest->name, largest->accumulator_name)
                                   : g_strdup("its key");
    // Skipping the item would leave the group incomplete, and which item it is depends on the cuts.
    return FAIL(error, ERROR_PERMANENT,
                "the group %s grows past %zu MiB, most of all in %s; group by a finer key", excerpt,
                MAX_PARTIAL_BYTES >> 20, culprit);
}
