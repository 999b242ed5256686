#include "reader_node/partition/partitioner.h"

#include "reader_node/step/file_source.h"
#include "reader_node/step/glimpse.h"
#include "shared/source/scan.h"

constexpr int64_t MOST_COUNTED = 1'000'000;

static Partitioner *const PARTITIONERS[] = {
    [SPLIT_YEAR] = partition_by_date, [SPLIT_MONTH] = partition_by_date,
    [SPLIT_DAY] = partition_by_date,  [SPLIT_HOUR] = partition_by_date,
    [SPLIT_KEY] = partition_by_key,   [SPLIT_CUSTOM] = partition_by_script};

// Both count the documents that the filter matches among those of other types, or give -1.
static int64_t count_on_server(const Survey *survey, const bson_t *others, const bson_t *filter, bool *more,
                               Error *error) {
    g_autoptr(bson_t) query = filter_both(bson_copy(filter), bson_copy(others));
    Collection source = survey->source.collection;
    bson_t *command = BCON_NEW("count", BCON_UTF8(source.name), "query", BCON_DOCUMENT(query), "limit",
                               BCON_INT64(MOST_COUNTED));
    value_append_to(command, "hint", value_field(survey->field_index, "name"));
    g_autoptr(bson_t) reply = store_read(source, command, error);
    int64_t count = reply ? value_integer(value_field(value_of_bson(reply), "n")) : -1;
    *more = count == MOST_COUNTED;
    return count;
}

static bool count_one(void *count, [[maybe_unused]] Value document) {
    return ++*(int64_t *)count;
}

static int64_t count_in_glimpse(const Survey *survey, const bson_t *others, const bson_t *filter, bool *more,
                                Error *error) {
    int64_t count = 0;
    Glimpse glimpse = glimpse_new(survey->source.collection);
    Approach approach = {.index = value_text(value_field(survey->field_index, "name")),
                         .guide = value_of_bson(others),
                         .filter = value_of_bson(filter),
                         .singly = catalog_is_clustered(&survey->source)};
    bool counted = glimpse_take(&glimpse, &approach, MOST_GLIMPSED, count_one, &count, error);
    *more = glimpse.cut_short;
    return counted ? count : -1;
}

static bool warn_of_other_types(const Cutter *cutter, const LogScope *scope, Error *error) {
    const Survey *survey = cutter->survey;
    const Partitioning *partition = &survey->step->partition;
    Value bound = partitioning_bound(partition);
    if (value_missing(bound)) {
        return true;
    }
    g_autoptr(bson_t) others = filter_of_other_types(partition->field, bound);
    g_autoptr(bson_t) filter = value_to_bson(survey_common_filter(survey));
    if (partition->by == SPLIT_KEY) {
        // A range of keys with an open end takes in the types on that side.
        g_autoptr(bson_t) bounds = survey_bounds(survey);
        filter = filter_both(filter, BCON_NEW("$nor", "[", BCON_DOCUMENT(bounds), "]"));
    }
    bool more = false;
    int64_t count =
        (cutter->sketches ? count_in_glimpse : count_on_server)(survey, others, filter, &more, error);
    if (count > 0) {
        LOG_WARNING_EVENT("partition.excluded", scope, BCON_NEW("documents", BCON_INT64(count)),
                          "%s%" PRId64
                          " documents are left out, because their `%s` is missing, null or not a %s; "
                          "without `from` and `to` they are read too",
                          more ? "at least " : "", count, partition->field, value_type_name(bound));
    }
    return count >= 0;
}

// A placeholder's value may suit one partition and not the next.
static bool check_bindings(const Survey *survey, const Plan *plan, Error *error) {
    for (guint number = 0; survey->varies && number < plan->partitions->len; number++) {
        const Partition *partition = plan->partitions->pdata[number];
        g_autoptr(StepDefinition) bound =
            job_bind_partition(survey->job, survey->index, value_of_bson(partition->context), error);
        if (!bound) {
            return FAIL_WITHIN(error, "partition %s", partition->name);
        }
    }
    return true;
}

static bool draw_up(const Survey *survey, const LogScope *scope, bool sketches, Plan *plan, Error *error) {
    const Partitioning *partition = &survey->step->partition;
    if (step_reads_files(survey->step)) {
        return file_source_plan(survey, scope != nullptr, plan, error) && check_bindings(survey, plan, error);
    }
    if (partition->by == SPLIT_NONE) {
        plan_add_range(plan, plan_add_partition(plan, nullptr, bson_new()),
                       (Range){POSITION_OPEN, POSITION_OPEN});
        return true;
    }
    g_auto(Cutter) cutter = {.survey = survey,
                             .field = scan_order_field(survey->step),
                             .plan = plan,
                             .stream.client = client_open(survey->source.collection.connection),
                             .sketches = sketches};
    if (!PARTITIONERS[partition->by](&cutter, error) || !check_bindings(survey, plan, error) ||
        !warn_of_other_types(&cutter, scope, error)) {
        return FAIL_WITHIN(error, "cannot plan the partitions");
    }
    int64_t ranges = 0;
    for (guint number = 0; number < plan->partitions->len; number++) {
        ranges += ((const Partition *)plan->partitions->pdata[number])->remaining->len;
    }
    g_autofree char *split =
        partition->field ? g_strdup_printf("by %s of `%s`", split_name(partition->by), partition->field)
                         : g_strdup("by script");
    log_event(scope ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "partition.planned", scope,
              BCON_NEW("partitions", BCON_INT64(plan->partitions->len), "ranges", BCON_INT64(ranges)),
              "%u partitions %s in %" PRId64 " ranges, handler %s", plan->partitions->len, split, ranges,
              handler_name(partition->handler));
    return true;
}

bool partitioner_plan(const Survey *survey, const LogScope *scope, Plan *plan, Error *error) {
    return draw_up(survey, scope, false, plan, error);
}

bool partitioner_sketch(const Survey *survey, Plan *plan, Error *error) {
    return draw_up(survey, nullptr, true, plan, error);
}
