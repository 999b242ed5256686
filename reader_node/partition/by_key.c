// Ranges of about equal size, cut at the values of a sample. A value never spans partitions, so a field with
// few values gives fewer than were asked for.
#include "reader_node/partition/partitioner.h"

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
    for (guint index = 0, end = 0; index < sampled; index = end) {
        end = cutter_end_of_value(cutter, index);
        int64_t left = partition->count - cutter->plan->partitions->len;
        // A value goes to the side on which most of it lies.
        if (index > 0 && left > 1 &&
            (((index + end) / 2) - cutter->passed) * left >= sampled - cutter->passed) {
            Value value = cutter_sampled_value(cutter, index);
            add(cutter, from, value, index);
            from = value;
        }
    }
    add(cutter, from, partition->to, (guint)sampled);
    return true;
}
