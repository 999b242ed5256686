#include "reader_node/step/sizing.h"

#include "shared/pipeline/pipeline.h"
#include "shared/source/estimate.h"
#include "shared/source/scan.h"

// A commit waits for three or four round trips. With each this long, they take about a tenth of its time.
constexpr int64_t ROUND_TRIP_US_PER_COMMIT = 4000;
// The server sends a smaller document whole faster than it picks fields from it.
constexpr int64_t LEAST_PROJECTED_BYTES = 1024;

size_t sizing_commit_bytes(const Survey *survey, WritePath path) {
    size_t times =
        1 + (size_t)(survey->target.collection.connection->round_trip_us / ROUND_TRIP_US_PER_COMMIT);
    return MIN(write_path_commit_bytes(path) * times, LARGEST_COMMIT_BYTES);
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
