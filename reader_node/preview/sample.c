#include "reader_node/preview/sample.h"

#include "reader_node/partition/partitioner.h"
#include "reader_node/preview/guide.h"
#include "shared/source/scan.h"

constexpr size_t SAMPLE_BYTES = 16 << 20;
// Each takes a few queries, even if it is empty.
constexpr guint MOST_PARTITIONS = 500;

typedef struct {
    Buffer items;
    size_t room;
} Catch;

static void portion_destroy(void *pointer) {
    Portion *portion = pointer;
    tray_release(&portion->tray);
    g_clear_pointer(&portion->step, step_definition_destroy);
    g_free(portion);
}

void sample_release(Sample *sample) {
    g_clear_pointer(&sample->portions, g_ptr_array_unref);
    g_clear_pointer(&sample->plan, plan_destroy);
    g_free(sample->cut_short);
}

static bool keep(void *context, Value item) {
    Catch *caught = context;
    buffer_append(&caught->items, item.data, item.size);
    return caught->items.size < caught->room;
}

// A partition's ranges lie side by side, and none starts or ends within one value.
static bson_t *bounds_of(const Partition *partition, const char *field) {
    const GArray *spans = partition->remaining;
    const char *key = field ? "value" : "id";
    Value from = span_range(&g_array_index(spans, Span, 0)).from;
    Value to = span_range(&g_array_index(spans, Span, spans->len - 1)).to;
    return filter_between(field, (Edge){value_field(from, key), true}, (Edge){value_field(to, key), false});
}

static bool read_collection(Sample *sample, Portion *portion, Error *error) {
    const char *field = scan_order_field(portion->step);
    g_autoptr(bson_t) bounds = bounds_of(portion->partition, field);
    g_auto(Guide) guide = {};
    if (!guide_choose(&guide, sample->survey, portion->step->filter, bounds, error)) {
        return false;
    }
    Approach approach = {guide.index, value_of_bson(guide.walked), value_of_bson(guide.tested), field,
                         guide.index && catalog_is_clustered(&sample->survey->source)};
    Catch caught = {.room = SAMPLE_BYTES - sample->bytes};
    bool taken =
        glimpse_take(&sample->glimpse, &approach, sample->wanted - sample->items, keep, &caught, error);
    g_autoptr(GBytes) items = g_bytes_new_take(caught.items.data, caught.items.size);
    return taken && tray_fill(&portion->tray, g_steal_pointer(&items), error);
}

static bool read_file(Sample *sample, Portion *portion, Error *error) {
    int64_t wanted = sample->wanted - sample->items;
    double share = 0;
    if (!file_head_read(sample->survey, value_of_bson(portion->partition->context), wanted, sample->id_seed,
                        &portion->tray, &share, error)) {
        return false;
    }
    if (share < 1 && portion->tray.items->len < wanted) {
        sample->cut_short = g_strdup_printf("only the head of %s was read", portion->partition->name);
    }
    return true;
}

static bool add_portion(Sample *sample, const Partition *partition, Error *error) {
    const Survey *survey = sample->survey;
    Portion *portion = g_new0(Portion, 1);
    g_ptr_array_add(sample->portions, portion);
    portion->partition = partition;
    portion->step = job_bind_partition(survey->job, survey->index,
                                       survey->varies ? value_of_bson(partition->context) : (Value){}, error);
    if (!portion->step) {
        return false;
    }
    step_definition_fix_clock(portion->step, sample->now);
    if (!(step_reads_files(survey->step) ? read_file : read_collection)(sample, portion, error)) {
        return false;
    }
    guint count = portion->tray.items->len;
    for (guint index = 0; index < count; index++) {
        sample->bytes += tray_item(&portion->tray, index).size;
    }
    sample->items += count;
    if (count == 0) {
        g_ptr_array_remove_index(sample->portions, sample->portions->len - 1);
    }
    return true;
}

static char *reason_to_stop(const Sample *sample, guint visited) {
    if (sample->glimpse.cut_short) {
        return g_strdup_printf("%" PRId64 " documents were examined, and more may match",
                               sample->glimpse.examined);
    }
    if (sample->bytes >= SAMPLE_BYTES) {
        return g_strdup_printf("a sample holds about %zu MiB", SAMPLE_BYTES >> 20);
    }
    return visited == MOST_PARTITIONS && visited < sample->plan->partitions->len
               ? g_strdup_printf("%u partitions were tried; name another with --partition", visited)
               : nullptr;
}

bool sample_take(Sample *sample, Error *error) {
    const Survey *survey = sample->survey;
    sample->plan = plan_new("");
    sample->portions = g_ptr_array_new_with_free_func(portion_destroy);
    if (!partitioner_sketch(survey, sample->plan, error)) {
        return false;
    }
    if (!step_reads_files(survey->step)) {
        sample->glimpse = glimpse_new(survey->source.collection);
    }
    const GPtrArray *partitions = sample->plan->partitions;
    guint visited = 0;
    for (guint number = 0; number < partitions->len && sample->items < sample->wanted && !sample->cut_short;
         number++) {
        const Partition *partition = partitions->pdata[number];
        if (sample->only && g_strcmp0(sample->only, partition->name) != 0) {
            continue;
        }
        if (!add_portion(sample, partition, error)) {
            return false;
        }
        visited++;
        if (sample->items < sample->wanted && !sample->cut_short) {
            sample->cut_short = reason_to_stop(sample, visited);
        }
    }
    return !sample->only || visited > 0 ||
           FAIL(error, ERROR_USAGE,
                "step %s has no partition `%s`; `chunkline check --partitions` lists those that it has",
                survey->step->name, sample->only);
}
