// Folding items into the groups in hand, and draining those.
#include "shared/pipeline/group/key_sort.h"
#include "shared/pipeline/group/partial.h"
#include "shared/pipeline/group/state.h"

constexpr size_t MAX_PENDING_BYTES = MAX_DOCUMENT_BYTES;

// Its bytes follow.
typedef struct {
    uint32_t size;
    bson_type_t type;
} PendingValue;

static Value key_at(const void *context, Place place) {
    const Grouping *grouping = context;
    return group_key(&grouping->layout, arena_at(&grouping->arena, place));
}

static bool evaluate_key(const Grouping *grouping, const Scope *scope, Value *key, Error *error) {
    if (!grouping->key->evaluate(grouping->key, scope, key, error)) {
        return false;
    }
    if (value_missing(*key)) {
        *key = null_value();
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

// Folds the arguments in hand. It fails before the first change.
static bool fold(Grouping *grouping, Value key, uint32_t hash, size_t growth, Error *error) {
    Group *group = admit(grouping, key, hash, growth, error);
    if (!group) {
        return false;
    }
    for (uint32_t index = 0; index < grouping->layout.count; index++) {
        const Column *column = &grouping->layout.columns[index];
        column->accumulator->add(group->bytes + column->offset, grouping->arguments[index], &grouping->arena);
    }
    grouping->folded++;
    return true;
}

static void put_aside(Buffer *pending, Value value) {
    buffer_append(pending, &(PendingValue){value.size, value.type}, sizeof(PendingValue));
    buffer_append(pending, value.data, value.size);
}

static Value take_back(const Buffer *pending, size_t *offset) {
    PendingValue header;
    memcpy(&header, pending->data + *offset, sizeof header);
    *offset += sizeof header + header.size;
    return (Value){pending->data + *offset - header.size, header.size, header.type};
}

static void defer(Grouping *grouping, Value key, size_t growth) {
    if (grouping->pending.size > MAX_PENDING_BYTES) {
        grouping->mode = FOLD_NEVER;
        return;
    }
    buffer_append(&grouping->pending, &growth, sizeof growth);
    put_aside(&grouping->pending, key);
    for (uint32_t index = 0; index < grouping->layout.count; index++) {
        put_aside(&grouping->pending, grouping->arguments[index]);
    }
}

static bool fold_pending(Grouping *grouping, Error *error) {
    for (size_t offset = 0; offset < grouping->pending.size;) {
        size_t growth;
        memcpy(&growth, grouping->pending.data + offset, sizeof growth);
        offset += sizeof growth;
        Value key = take_back(&grouping->pending, &offset);
        for (uint32_t index = 0; index < grouping->layout.count; index++) {
            grouping->arguments[index] = take_back(&grouping->pending, &offset);
        }
        if (!fold(grouping, key, (uint32_t)value_hash(key), growth, error)) {
            return false;
        }
    }
    return true;
}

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
    if (!evaluate_arguments(grouping, &scope, &growth, error) ||
        (grouping->mode == FOLD_AT_ONCE && !fold(grouping, key, hash, growth, error))) {
        return false;
    }
    if (grouping->mode == FOLD_LATER) {
        defer(grouping, key, growth);
    }
    scratch_rewind(self->scratch, taken);
    return true;
}

bool grouping_fold_whole(Grouping *grouping, Stage *first, Value item, Error *error) {
    grouping->mode = FOLD_LATER;
    bool sound = first->push(first, item, error);
    bool all_pending = grouping->mode == FOLD_LATER;
    grouping->mode = FOLD_AT_ONCE;
    bool folded = sound && (all_pending ? fold_pending(grouping, error) : first->push(first, item, error));
    scratch_recycle(&grouping->pending);
    if (sound && !folded && error->kind == ERROR_ITEM) {
        // Only a script that does not repeat itself gets here, and by now some groups have changed.
        error->kind = ERROR_PERMANENT;
        error_prefix(error, "an item passed once, but failed when it was processed again");
    }
    return folded;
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
    buffer_release(&grouping->pending);
    grouping->merging = nullptr;
    arena_release(&grouping->merge_arena);
    buffer_release(&grouping->merged);
    arena_release(&grouping->finish_arena);
}
