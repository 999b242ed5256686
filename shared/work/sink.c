#include "shared/work/sink.h"

#include "shared/work/key_list.h"

static SinkWrite *const SINKS[] = {
    [WRITE_INSERT] = sink_insert, [WRITE_UPSERT] = sink_upsert, [WRITE_REBUILD] = sink_insert,
    [WRITE_UPDATE] = sink_update, [WRITE_DELETE] = sink_delete,
};

static bool updates_its_item(Value item, Value result, uint32_t ordinal, Error *error) {
    if (ordinal > 0) {
        return FAIL(error, ERROR_ITEM, "it has several results, and an update in place takes one");
    }
    return value_identical(value_field(item, "_id"), value_field(result, "_id")) ||
           FAIL(error, ERROR_ITEM, "its result has another _id, which an update cannot change");
}

bool sink_admits(const StepDefinition *step, Value item, Value result, uint32_t ordinal, Error *error) {
    switch (step->mode) {
    case WRITE_UPDATE:
        return updates_its_item(item, result, ordinal, error);
    case WRITE_UPSERT:
    case WRITE_DELETE:
        return key_check((const char *const *)step->key, result, error);
    default:
        return true;
    }
}

bool sink_write(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error) {
    if (batch_count(batch) == 0 || SINKS[sink->step->mode](sink, batch, unchanged, error)) {
        return true;
    }
    // The staging collection's validator is what holds results to the scope.
    if (error->server_code == SERVER_VALIDATION_FAILED && !value_missing(sink->step->scope)) {
        error_prefix(error, "a result lies outside `write.scope`, or fails the target's validator");
    }
    return false;
}
