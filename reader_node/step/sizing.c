#include "reader_node/step/sizing.h"

#include "reader_node/step/query_plan.h"
#include "shared/pipeline/pipeline.h"
#include "shared/source/estimate.h"
#include "shared/source/scan.h"

// A commit waits for three or four round trips. With each this long, they take about a tenth of its time.
constexpr int64_t ROUND_TRIP_US_PER_COMMIT = 4000;
// To pick fields costs the server a tenth more than to send 200 bytes whole, and a fifth less than 2 KB.
constexpr int64_t LEAST_PROJECTED_BYTES = 1024;
// Below this, to find out costs more than it can gain.
constexpr int64_t LEAST_SWEPT_ITEMS = 50'000;
// The server gives nothing until it has read all, and meanwhile the step can neither stop nor be throttled.
constexpr double MOST_SWEPT_BYTES = 2.0 * (1 << 30);
// It then sorts in memory.
constexpr double MOST_SORTED_BYTES = 64 << 20;
constexpr int64_t SWEPT_PER_SORTED = 10;

static size_t grown_with_distance(size_t bytes, const Catalog *catalog) {
    size_t times = 1 + (size_t)(catalog->collection.connection->round_trip_us / ROUND_TRIP_US_PER_COMMIT);
    return bytes * MIN(times, LARGEST_COMMIT_BYTES / LEAST_COMMIT_BYTES);
}

size_t sizing_commit_bytes(const Survey *survey) {
    return grown_with_distance(LEAST_COMMIT_BYTES, &survey->target);
}

size_t sizing_batch_bytes(const Survey *survey) {
    return grown_with_distance(STREAM_BATCH_BYTES, &survey->source);
}

static bool has_large_items(const Survey *survey) {
    Estimate estimate = {};
    return estimate_size(survey->source.collection, (Value){}, &estimate, &(Error){}) &&
           estimate.matched_bytes > estimate.matched * LEAST_PROJECTED_BYTES;
}

static void include(bson_t *projection, const char *path) {
    g_autofree char *name = g_strndup(path, strcspn(path, "."));
    if (!bson_has_field(projection, name)) {
        BSON_APPEND_INT32(projection, name, 1);
    }
}

// An item that may be skipped is read whole, for its reject.
bson_t *sizing_projection(const Survey *survey) {
    const StepDefinition *step = survey->step;
    bson_t *projection = bson_new();
    if (!survey->groups || survey->varies || step->skip_limit > 0 || step_reads_files(step)) {
        return projection;
    }
    g_autoptr(Pipeline) pipeline = pipeline_new(step->process, &(Error){});
    g_auto(GStrv) inputs = pipeline ? pipeline_inputs(pipeline) : nullptr;
    if (!inputs || !has_large_items(survey)) {
        return projection;
    }
    include(projection, "_id");
    include(projection, scan_order_field(step) ? scan_order_field(step) : "_id");
    for (char **input = inputs; *input; input++) {
        include(projection, *input);
    }
    return projection;
}

static double bytes_matched(Estimate estimate) {
    return (double)estimate.matched_bytes * (double)estimate.total / (double)estimate.sampled;
}

// Reading by an index takes the server up to four times as long for each document, and far longer if `_id`s
// are random.
bool sizing_sorts_matches(const Survey *survey) {
    const StepDefinition *step = survey->step;
    Collection source = survey->source.collection;
    if (value_empty(step->filter) || step->partition.by != SPLIT_NONE || step->throttle.rate > 0 ||
        mongoc_uri_get_option_as_int32(source.connection->uri, MONGOC_URI_SOCKETTIMEOUTMS, 0) > 0 ||
        catalog_is_clustered(&survey->source) || estimate_items(source, (Value){}) < LEAST_SWEPT_ITEMS) {
        return false;
    }
    g_autoptr(QueryPlan) plan = query_plan_ask(source, step->filter, nullptr, nullptr, &(Error){});
    Estimate matches = {};
    Estimate all = {};
    return plan && plan->scans && estimate_size(source, step->filter, &matches, &(Error){}) &&
           matches.matched * SWEPT_PER_SORTED < matches.sampled &&
           bytes_matched(matches) <= MOST_SORTED_BYTES &&
           estimate_size(source, (Value){}, &all, &(Error){}) && bytes_matched(all) <= MOST_SWEPT_BYTES;
}
