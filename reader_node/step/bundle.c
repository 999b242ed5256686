#include "reader_node/step/bundle.h"

// Scripts, placeholders, rejects and `grid` all go by the partition. A mode that counts `unchanged` learns
// that for a commit as a whole.
static bool may_bundle(const Shift *shift) {
    const Survey *survey = shift->run->survey;
    const StepDefinition *step = survey->step;
    bool only_adds = (step->mode == WRITE_INSERT || step->mode == WRITE_REBUILD) && !survey->ordered;
    return (shift->plan->duty == DUTY_FOLD || only_adds) && !shift_carries_items(shift) && !survey->varies &&
           !survey->has_scripts && step->skip_limit == 0 && step->partition.grid == 0;
}

static const Partition *partition_at(const Plan *plan, int64_t number) {
    return plan->partitions->pdata[number];
}

static Range range_at(const Partition *partition, guint index) {
    return span_range(&g_array_index(partition->remaining, Span, index));
}

static bool joins_next(const Plan *plan, guint number) {
    const Partition *partition = partition_at(plan, number);
    const Partition *next = number + 1 < plan->partitions->len ? partition_at(plan, number + 1) : nullptr;
    return next && partition->joins_next && partition->remaining->len == 1 && next->remaining->len == 1 &&
           value_identical(range_at(partition, 0).to, range_at(next, 0).from);
}

void bundle_ranges(const Shift *shift, GPtrArray *chunks) {
    const Plan *plan = shift->plan;
    bool bundles = may_bundle(shift);
    for (guint first = 0, last = 0; first < plan->partitions->len; first = ++last) {
        while (bundles && joins_next(plan, last)) {
            last++;
        }
        const Partition *partition = partition_at(plan, first);
        for (guint index = 0; index < partition->remaining->len; index++) {
            Range range = {range_at(partition, index).from, range_at(partition_at(plan, last), index).to};
            Chunk *chunk = chunk_new(partition, range, range);
            chunk->followers = last - first;
            g_ptr_array_add(chunks, chunk);
        }
    }
}

bson_t *bundle_members(const Plan *plan, const Chunk *chunk) {
    bson_t *members = bson_new();
    for (guint index = 0; chunk->followers > 0 && index <= chunk->followers; index++) {
        const Partition *partition = partition_at(plan, chunk->partition->number + index);
        bson_t *member = bson_new();
        bson_append_utf8(member, "name", -1, partition->name, -1);
        value_append_to(member, "from", range_at(partition, 0).from);
        array_push(members, index, member);
    }
    return members;
}

char *bundle_name(const Plan *plan, const Chunk *chunk) {
    const char *last = partition_at(plan, chunk->partition->number + chunk->followers)->name;
    return chunk->followers > 0 && last ? g_strdup_printf("%s to %s", chunk->partition->name, last)
                                        : g_strdup(last);
}
