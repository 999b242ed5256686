// Folding items into the groups in hand, and draining those.
#include "shared/pipeline/group/key_sort.h"
#include "shared/pipeline/group/partial.h"
#include "shared/pipeline/group/state.h"

static Value key_at(const void *context, Place place) {
    const Grouping *grouping = context;
    return group_key(&grouping->layout, arena_at(&grouping->arena, place));
}

static bool evaluate_key(const Grouping *grouping, const Scope *scope, Value *key, Error *error) {
    if (!grouping->key->evaluate(grouping->key, scope, key, error)) {
        return false;
    }
    if (value_missing(*key)) {
        *key = (Value){.type = BSON_TYPE_NULL};
    } else if (!value_missing(grouping->empty_key) && value_empty(*key)) {
        *key = grouping->empty_key;
    }
    return true;
}

// `growth` is the most that adding them can add to a partial.
static bool evaluate_arguments(Grouping *grouping, const Scope *scope, size_t *growth, Error *error) {
    *growth = 0;
    for (uint32_t index = 0; index < grouping->layout.count; index++) {
        const Column *column = &grouping->layout.columns[index];
        Value *value = &grouping->arguments[index];
        if (column->argument && !column->argument->evaluate(column->argument, scope, value, error)) {
            return false;
        }
        *growth += column->accumulator->saved_size ? ELEMENT_BYTES + value->size : 0;
    }
    return true;
}

// Finds or starts the key's group, unless the arguments would make it too large. The bound on its size only
// ever rises in between, so it is seldom measured.
static Group *admit(Grouping *grouping, Value key, uint32_t hash, size_t growth, Error *error) {
    Arena *arena = &grouping->arena;
    Place place = lookup_find(&grouping->groups, arena, key, hash, key_at, grouping);
    Group *group = place ? arena_at(arena, place) : nullptr;
    size_t size = group ? group->size_bound + growth : SIZE_MAX;
    if (size > MAX_PARTIAL_BYTES &&
        !group_measure(&grouping->layout, group, arena, group ? key_at(grouping, place) : key,
                       grouping->arguments, &size, error)) {
        return nullptr;
    }
    if (!group) {
        place = group_new(&grouping->layout, arena, key);
        lookup_add(&grouping->groups, arena, hash, place);
        buffer_append(&grouping->places, &place, sizeof place);
        group = arena_at(arena, place);
    }
    group->size_bound = (uint32_t)size;
    return group;
}

// Everything that can fail comes before the first change.
bool grouping_fold(Stage *self, Value item, Error *error) {
    Grouping *grouping = self->grouping;
    Scope scope = {item, self->scratch};
    uint32_t taken = self->scratch->taken;
    Value key;
    if (!evaluate_key(grouping, &scope, &key, error)) {
        return false;
    }
    uint32_t hash = (uint32_t)value_hash(key);
    lookup_prefetch(&grouping->groups, &grouping->arena, hash);
    size_t growth;
    Group *group = evaluate_arguments(grouping, &scope, &growth, error)
                       ? admit(grouping, key, hash, growth, error)
                       : nullptr;
    if (!group) {
        return false;
    }
    for (uint32_t index = 0; index < grouping->layout.count; index++) {
        const Column *column = &grouping->layout.columns[index];
        column->accumulator->add(group->bytes + column->offset, grouping->arguments[index], &grouping->arena);
    }
    grouping->folded++;
    scratch_rewind(self->scratch, taken);
    return true;
}

int64_t grouping_folded(const Grouping *grouping) {
    return grouping->folded;
}

size_t grouping_bytes(const Grouping *grouping) {
    return grouping->arena.bytes + grouping->places.capacity;
}

static void forget_groups(Grouping *grouping) {
    arena_release(&grouping->arena);
    grouping->groups = (Lookup){};
    buffer_release(&grouping->places);
}

bool grouping_drain(Grouping *grouping, Emit emit, void *context, Error *error) {
    const Arena *arena = &grouping->arena;
    uint32_t count = grouping->groups.count;
    g_autofree SortedKey *sorted = key_sort((const Place *)grouping->places.data, count, key_at, grouping);
    g_auto(Buffer) output = {};
    bool emitted = true;
    for (uint32_t index = 0; emitted && index < count; index++) {
        const uint8_t *ahead = arena_at(arena, sorted[MIN(index + 8, count - 1)].entry);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + grouping->layout.states_size);
        const Group *group = arena_at(arena, sorted[index].entry);
        emitted = emit(context, partial_write(&grouping->layout, group, arena, &output), error);
    }
    forget_groups(grouping);
    return emitted;
}

void grouping_clear(Grouping *grouping) {
    forget_groups(grouping);
    grouping->merging = nullptr;
    arena_release(&grouping->merge_arena);
    buffer_release(&grouping->merged);
    arena_release(&grouping->finish_arena);
}
