// Merging the partials of one key, and finishing a partial.
#include "shared/pipeline/group/partial.h"
#include "shared/pipeline/group/state.h"

// Unlike a fold, it need not leave the group as it was, so it measures afterwards: one partial more is still
// bounded.
bool grouping_merge(Grouping *grouping, Value partial, Error *error) {
    const Layout *layout = &grouping->layout;
    Arena *arena = &grouping->merge_arena;
    Group *group = g_steal_pointer(&grouping->merging);
    size_t size;
    if (!partial_merge(layout, &group, arena, partial, error) ||
        !group_measure(layout, group, arena, group_key(layout, group), nullptr, &size, error)) {
        return false;
    }
    grouping->merging = group;
    return true;
}

bool grouping_take_merged(Grouping *grouping, Value *partial, Error *error) {
    const Group *group = g_steal_pointer(&grouping->merging);
    if (!group) {
        return FAIL(error, ERROR_PERMANENT, "no partial group is being merged");
    }
    scratch_recycle(&grouping->merged);
    *partial = partial_write(&grouping->layout, group, &grouping->merge_arena, &grouping->merged);
    arena_reset(&grouping->merge_arena);
    return true;
}

bool grouping_finish(Grouping *grouping, Value partial, Error *error) {
    Stage *stage = &grouping->base;
    Group *group = nullptr;
    if (!partial_merge(&grouping->layout, &group, &grouping->finish_arena, partial, error)) {
        return false;
    }
    Value result = partial_write_result(&grouping->layout, group, &grouping->finish_arena, stage->output);
    arena_reset(&grouping->finish_arena);
    return stage->next->push(stage->next, result, error);
}
