#include "reader_node/partition/cutter.h"

#include "reader_node/step/glimpse.h"
#include "shared/source/estimate.h"
#include "shared/source/scan.h"
#include "shared/value/order.h"

constexpr int64_t SAMPLE_ITEMS = 1024;
// A sample of which little matches is taken again, this many times as large.
constexpr int64_t SAMPLE_GROWTH = 16;
constexpr int64_t LARGEST_SAMPLE = 200'000;
constexpr guint RANGES_PER_STEP = 64;
constexpr double LEAST_RANGE_BYTES = 4 << 20;
constexpr double LARGEST_BUNDLE_BYTES = 16 << 20;
// The sample shows what matches, not what the server must read to find it, so some units are always left.
constexpr guint LEAST_BUNDLES = 32;
// A receipt has counts for each.
constexpr guint MOST_IN_BUNDLE = 256;
// The ranges within one value may walk all of `_id` between them, so it must hold this share of the
// collection.
constexpr guint DENSE_SHARE = 4;

void cutter_release(Cutter *cutter) {
    stream_release(&cutter->stream);
    g_clear_pointer(&cutter->sample, g_ptr_array_unref);
    g_clear_pointer(&cutter->sampled, g_array_unref);
}

static const char *path_of(const Cutter *cutter) {
    return cutter->survey->step->partition.field;
}

bool cutter_probe(Cutter *cutter, Edge lower, Edge upper, int direction, Value *found, Error *error) {
    const char *path = path_of(cutter);
    bson_t *options = BCON_NEW("sort", "{", path, BCON_INT32(direction), "}", "limit", BCON_INT32(1),
                               "projection", "{", path, BCON_INT32(1), "}");
    value_append_to(options, "hint", value_field(cutter->survey->field_index, "name"));
    stream_find(&cutter->stream, catalog_place(&cutter->survey->source), filter_between(path, lower, upper),
                options, READ_AS_URI_SAYS);
    Value document;
    if (!stream_next(&cutter->stream, &document, error)) {
        return false;
    }
    *found = value_missing(document) ? document : position_value(cutter->field, document);
    return true;
}

// With `match_first` the server reads all that matches, which suits only a filter that matches little.
static bool draw(Cutter *cutter, Value filter, int64_t size, bool match_first, int64_t *bytes, Error *error) {
    g_autoptr(bson_t) match = filter_both(value_to_bson(filter), survey_bounds(cutter->survey));
    g_autoptr(bson_t) matching = BCON_NEW("$match", BCON_DOCUMENT(match));
    g_autoptr(bson_t) sampling = BCON_NEW("$sample", "{", "size", BCON_INT64(size), "}");
    bson_t *stages = BCON_NEW("0", BCON_DOCUMENT(match_first ? matching : sampling), "1",
                              BCON_DOCUMENT(match_first ? sampling : matching));
    g_autofree char *path = g_strconcat("$", path_of(cutter), nullptr);
    g_autoptr(bson_t) value = BCON_NEW("$ifNull", "[", BCON_UTF8(path), BCON_NULL, "]");
    array_push(stages, 2,
               BCON_NEW("$project", "{", "value", BCON_DOCUMENT(value), "size", "{", "$bsonSize", "$$ROOT",
                        "}", "}"));
    array_push(stages, 3, BCON_NEW("$sort", "{", "value", BCON_INT32(1), "_id", BCON_INT32(1), "}"));
    stream_aggregate(&cutter->stream, catalog_place(&cutter->survey->source), stages, READ_AS_URI_SAYS);
    g_ptr_array_set_size(cutter->sample, 0);
    *bytes = 0;
    for (Value document; stream_next(&cutter->stream, &document, error);) {
        if (value_missing(document)) {
            return true;
        }
        g_ptr_array_add(cutter->sample, position_of(cutter->field ? "value" : nullptr, document));
        *bytes += value_integer(value_field(document, "size"));
    }
    return false;
}

// $text cannot follow $sample, and $where cannot stand in a pipeline at all.
static bool draw_matching(Cutter *cutter, int64_t size, bool match_first, int64_t *bytes, Error *error) {
    return draw(cutter, survey_common_filter(cutter->survey), size, match_first, bytes, error) ||
           (error->kind == ERROR_PERMANENT && draw(cutter, (Value){}, size, match_first, bytes, error));
}

static bool gains_from_cuts(const Survey *survey) {
    const Partitioning *partition = &survey->step->partition;
    return partition->handler != HANDLER_CHUNKS && partition->grid != 1 &&
           (survey->groups || !survey->ordered);
}

bool cutter_sample(Cutter *cutter, int64_t wanted, Error *error) {
    cutter->sample = document_list_new();
    cutter->sampled = g_array_new(false, false, sizeof(guint));
    int64_t total = estimate_items(cutter->survey->source.collection, (Value){});
    int64_t most = wanted > 0 ? LARGEST_SAMPLE : total / LEAST_ITEMS_PER_SAMPLED;
    if (cutter->sketches) {
        most = wanted > 0 ? estimate_sample_size(total, MOST_GLIMPSED) : 0;
    }
    int64_t size = MIN(MAX(wanted, SAMPLE_ITEMS), most);
    if (size <= 0 || (wanted == 0 && !gains_from_cuts(cutter->survey))) {
        return true;
    }
    int64_t enough = size / (SAMPLE_GROWTH / 2);
    int64_t bytes = 0;
    bool drawn = draw_matching(cutter, size, false, &bytes, error);
    if (drawn && cutter->sample->len < enough && size < MIN(most, total)) {
        size = MIN(size * SAMPLE_GROWTH, most);
        drawn = draw_matching(cutter, size, false, &bytes, error);
    }
    if (drawn && wanted > 0 && !cutter->sketches && cutter->sample->len < enough && size < total) {
        return draw_matching(cutter, size, true, &bytes, error);
    }
    if (drawn && bytes > 0 && total > 0 && gains_from_cuts(cutter->survey)) {
        cutter->drawn = (guint)MIN(size, total);
        double bytes_per_sampled = (double)bytes / cutter->sample->len * (double)total / cutter->drawn;
        cutter->stride =
            MAX(cutter->sample->len / RANGES_PER_STEP, (guint)(LEAST_RANGE_BYTES / bytes_per_sampled)) + 1;
        cutter->bundled = (guint)MIN(cutter->stride, LARGEST_BUNDLE_BYTES / bytes_per_sampled);
    }
    return drawn;
}

Value cutter_sampled_value(const Cutter *cutter, guint index) {
    return value_field(value_of_bson(cutter->sample->pdata[index]), cutter->field ? "value" : "id");
}

guint cutter_end_of_value(const Cutter *cutter, guint index) {
    Value value = cutter_sampled_value(cutter, index);
    while (index < cutter->sample->len && value_compare(cutter_sampled_value(cutter, index), value) == 0) {
        index++;
    }
    return index;
}

static bool may_cut_within_value(const Cutter *cutter, guint index) {
    Value value = cutter_sampled_value(cutter, index);
    guint first = index;
    while (first > 0 && value_compare(cutter_sampled_value(cutter, first - 1), value) == 0) {
        first--;
    }
    return (cutter_end_of_value(cutter, index) - first) * DENSE_SHARE >= cutter->drawn ||
           scan_index_has_ids(cutter->survey->field_index);
}

static bson_t *position_or_open(const Cutter *cutter, Value value) {
    return value_missing(value) ? bson_new() : position_at(cutter->field, value);
}

static void append_or_null(bson_t *context, const char *name, Value value) {
    if (value_missing(value)) {
        BSON_APPEND_NULL(context, name);
    } else {
        value_append_to(context, name, value);
    }
}

void cutter_add(Cutter *cutter, const char *name, const char *parent, Value from, Value to,
                guint sample_end) {
    bson_t *context = BCON_NEW("name", BCON_UTF8(name), "number", BCON_INT64(cutter->plan->partitions->len));
    append_or_null(context, "from", from);
    append_or_null(context, "to", to);
    if (cutter->survey->step->partition.outer) {
        BSON_APPEND_UTF8(context, "parent", parent ? parent : name);
    }
    Partition *partition = plan_add_partition(cutter->plan, name, context);
    g_autoptr(bson_t) start = position_or_open(cutter, from);
    guint stride = cutter->stride;
    for (guint index = cutter->passed + stride; stride > 0 && index + (stride / 2) < sample_end;
         index += stride) {
        g_autoptr(bson_t) cut = may_cut_within_value(cutter, index)
                                    ? bson_copy(cutter->sample->pdata[index])
                                    : position_at(cutter->field, cutter_sampled_value(cutter, index));
        // Several of the sample may have one value. Ids differ, and only the server can order them.
        if (!cutter->field || value_compare(value_of_bson(cut), value_of_bson(start)) > 0) {
            plan_add_range(cutter->plan, partition, (Range){value_of_bson(start), value_of_bson(cut)});
            bson_destroy(start);
            start = g_steal_pointer(&cut);
        }
    }
    g_autoptr(bson_t) end = position_or_open(cutter, to);
    plan_add_range(cutter->plan, partition, (Range){value_of_bson(start), value_of_bson(end)});
    guint sampled = sample_end - cutter->passed;
    g_array_append_val(cutter->sampled, sampled);
    cutter->passed = sample_end;
}

void cutter_bundle(const Cutter *cutter) {
    const GPtrArray *partitions = cutter->plan->partitions;
    // In a huge source, a partition may be large although none of the sample lies in it.
    bool can_tell = gains_from_cuts(cutter->survey) && (cutter->stride == 0 || cutter->bundled > 0);
    guint most = can_tell ? MIN(partitions->len / LEAST_BUNDLES, MOST_IN_BUNDLE) : 0;
    for (guint number = 0, members = 0, sampled = 0; number < partitions->len; number++) {
        guint own = g_array_index(cutter->sampled, guint, number);
        bool joins = number > 0 && members < most && sampled + own <= cutter->bundled;
        if (joins) {
            ((Partition *)partitions->pdata[number - 1])->joins_next = true;
        }
        members = joins ? members + 1 : 1;
        sampled = joins ? sampled + own : own;
    }
}
