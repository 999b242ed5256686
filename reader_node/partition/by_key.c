// Ranges of about equal size, cut at the values of a sample. A value never spans partitions, so a field with
// few values gives fewer than were asked for.
#include "reader_node/partition/partitioner.h"

#include "shared/value/order.h"

// Their sizes then differ by about 7%.
constexpr int64_t SAMPLED_PER_PARTITION = 200;

static void add(Cutter *cutter, Value from, Value to, guint sample_end) {
    g_autofree char *name = g_strdup_printf("key-%u", cutter->plan->partitions->len + 1);
    cutter_add(cutter, name, nullptr, from, to, sample_end);
}

bool partition_by_key(Cutter *cutter, Error *error) {
    const Partitioning *partition = &cutter->survey->step->partition;
    if (!cutter_sample(cutter, partition->count * SAMPLED_PER_PARTITION, error)) {
        return false;
    }
    int64_t sampled = cutter->sample->len;
    Value from = partition->from;
    for (guint index = 1; index < sampled; index++) {
        Value value = cutter_sampled_value(cutter, index);
        int64_t left = partition->count - cutter->plan->partitions->len;
        if (left > 1 && (index - cutter->passed) * left >= sampled - cutter->passed &&
            value_compare(value, cutter_sampled_value(cutter, index - 1)) != 0) {
            add(cutter, from, value, index);
            from = value;
        }
    }
    add(cutter, from, partition->to, (guint)sampled);
    return true;
}
