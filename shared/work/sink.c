#include "shared/work/sink.h"

static SinkWrite *const SINKS[] = {
    [WRITE_INSERT] = sink_insert,
    [WRITE_UPSERT] = sink_upsert,
    [WRITE_REBUILD] = sink_insert,
};

bool sink_write(const Sink *sink, const Batch *batch, int64_t *unchanged, Error *error) {
    if (batch_count(batch) == 0 || SINKS[sink->step->mode](sink, batch, unchanged, error)) {
        return true;
    }
    g_autofree char *target = namespace_describe(&sink->step->target);
    // The staging collection's validator is what holds results to the scope.
    if (error->server_code == SERVER_VALIDATION_FAILED && !value_missing(sink->step->scope)) {
        error_prefix(error, "a result lies outside `write.scope`, or fails the target's validator");
    }
    return FAIL_WITHIN(error, "cannot write to %s", target);
}
