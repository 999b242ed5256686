#include "reader_node/flow/step.h"

#include "reader_node/repository/step_record.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/step/meter.h"
#include "shared/base/clock.h"

static void log_finished(const Turn *run, Status status, const char *detail, double seconds) {
    bson_t *fields = step_outcome_fields(status, status == STATUS_FAILED ? detail : nullptr, &run->counts);
    g_autoptr(bson_t) counts = counts_to_bson(&run->counts);
    bson_concat(fields, counts);
    BSON_APPEND_DOUBLE(fields, "seconds", seconds);
    g_autofree char *summary = counts_describe(&run->counts);
    g_autofree char *hint =
        counts_skipped(&run->counts) > 0
            ? g_strdup_printf("; `chunkline rejects %s` lists the skipped items", run->scope.instance)
            : g_strdup("");
    log_event(status == STATUS_FAILED ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "step.finished", &run->scope,
              fields, "%s (%s): %s%s", status_name(status), detail, summary, hint);
}

Status step_take_turn(const Execution *execution, size_t index, Error *error) {
    g_autoptr(StepDefinition) named = job_bind_step(execution->job, index, error);
    g_autoptr(bson_t) record = named ? step_record_read(execution, named->name, error) : nullptr;
    Turn run = {.execution = execution, .index = index, .memory_bytes = execution->settings->memory_bytes};
    if (!named || !record) {
        return STATUS_FAILED;
    }
    run.scope =
        (LogScope){.job = job_name(execution->job), .instance = execution->instance, .step = named->name};
    run.counts = counts_from(value_field(value_of_bson(record), "counts"));
    if (has_status(record, STATUS_COMPLETED)) {
        log_finished(&run, STATUS_COMPLETED, "in an earlier run", 0);
        return STATUS_COMPLETED;
    }
    g_autofree char *description = chunk_step_describe(named);
    LOG_EVENT("step.started", &run.scope, nullptr, "%s", description);

    int64_t started_at = clock_ms();
    Status status =
        step_execution_start(execution, named->name, error) ? chunk_step_run(&run, error) : STATUS_FAILED;
    Error recording = {};
    if (!step_execution_finish(execution, named->name, status,
                               status == STATUS_FAILED ? error->message : nullptr, &run.counts, &recording) &&
        status != STATUS_FAILED) {
        status = STATUS_FAILED;
        *error = recording;
    }
    double seconds = (double)(clock_ms() - started_at) / 1000;
    g_autofree char *duration = duration_describe(seconds);
    log_finished(&run, status, status == STATUS_FAILED ? error->message : duration, seconds);
    return status;
}
