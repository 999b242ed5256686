#include "reader_node/flow/work.h"

#include "reader_node/flow/flow.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/task/task.h"

static Outcome await_approval(const Standing *standing, Turn *turn, const char *prompt) {
    Outcome outcome = {.status = STATUS_COMPLETED};
    if (!value_missing(standing_field(standing, turn->index, "approved"))) {
        return outcome;
    }
    outcome.paused = turn_save_with(turn, BCON_NEW("prompt", BCON_UTF8(prompt)), &outcome.error);
    outcome.status = outcome.paused ? STATUS_STOPPED : STATUS_FAILED;
    if (outcome.paused) {
        LOG_EVENT("step.paused", &turn->scope, BCON_NEW("prompt", BCON_UTF8(prompt)),
                  "%s; after `chunkline approve %s`, the same command goes on", prompt, turn->scope.instance);
    }
    return outcome;
}

Outcome work_run(Standing *standing, Turn *turn, Value step) {
    Outcome outcome = {};
    Value retry_limit = value_field(step, "retry_limit");
    switch (job_step(turn->execution->job, turn->index)->kind) {
    case STEP_CHUNK:
        outcome.status = chunk_step_run(turn, &outcome.error);
        break;
    case STEP_TASK:
        outcome.status =
            task_run(turn, value_field(step, "task"),
                     value_missing(retry_limit) ? -1 : value_integer(retry_limit), &outcome.error);
        break;
    case STEP_PAUSE:
        return await_approval(standing, turn, value_text(value_field(step, "pause")));
    case STEP_PARALLEL:
        return flow_run_branches(standing, turn->index, turn->memory_bytes);
    }
    outcome.fatal = outcome.status == STATUS_FAILED && outcome.error.kind == ERROR_SUPERSEDED;
    return outcome;
}

char *work_describe(const Job *job, size_t index) {
    const FlowStep *step = job_step(job, index);
    if (step->kind == STEP_PARALLEL) {
        return g_strdup_printf("%u branches side by side", step->branches->len);
    }
    if (step->kind == STEP_PAUSE) {
        return g_strdup("a pause for approval");
    }
    if (step->kind == STEP_TASK) {
        g_autoptr(bson_t) shown = job_show_step(job, index, &(Error){});
        return task_describe(shown ? value_field(value_of_bson(shown), "task") : (Value){});
    }
    for (const char *const *key = WORD_LIST("read.collection", "read.connection", "read.file",
                                            "write.collection", "write.connection", "write.file");
         *key; key++) {
        if (job_step_is_late(job, index, *key)) {
            return g_strdup_printf("a chunk step whose `%s` is bound as it starts", *key);
        }
    }
    g_autoptr(StepDefinition) definition = job_bind_step(job, index, &(Error){});
    return definition ? chunk_step_describe(definition) : g_strdup("a chunk step");
}

bool work_discard(Standing *standing, size_t index, Error *error) {
    const bson_t *record = standing_record(standing, index);
    int64_t starts = step_record_starts(record);
    if ((bson_has_field(record, "definition") &&
         !chunk_step_forget(standing->execution, record, false, error)) ||
        !step_record_reset(standing->execution, step_record_name(record), error)) {
        return false;
    }
    standing_replace(standing, index, BCON_NEW("starts", BCON_INT64(starts)));
    return true;
}

void work_tidy(const Standing *standing, const LogScope *scope) {
    const Execution *execution = standing->execution;
    for (size_t index = 0; index < job_step_count(execution->job); index++) {
        const FlowStep *step = job_step(execution->job, index);
        const bson_t *known = standing_record(standing, index);
        if (step->kind != STEP_CHUNK || bson_empty(known) || has_status(known, STATUS_COMPLETED)) {
            continue;
        }
        Error error = {};
        g_autoptr(bson_t) record = step_record_read(execution, step->name, &error);
        if (!record || !chunk_step_discard(execution, record, &error)) {
            LOG_WARNING_EVENT("instance.untidy", scope, nullptr,
                              "the failed step `%s` was not cleared away: %s", step->name, error.message);
        }
    }
}
