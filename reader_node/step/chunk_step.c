#include "reader_node/step/chunk_step.h"

#include "reader_node/partition/partitioner.h"
#include "reader_node/replay/recipe.h"
#include "reader_node/step/merging.h"
#include "reader_node/step/meter.h"
#include "reader_node/step/phase.h"
#include "reader_node/step/resumption.h"
#include "reader_node/target/reducer.h"
#include "shared/base/clock.h"

static bool plan_writing(StepRun *run, [[maybe_unused]] const Phase *phase, Plan *plan, Error *error) {
    plan->duty = DUTY_WRITE;
    return partitioner_plan(run->survey, &run->scope, plan, error);
}

static Status run_phases(StepRun *run, Error *error) {
    return run->survey->groups ? merging_run(run, error)
                               : phase_run(run, &(Phase){.name = "read", .planner = plan_writing}, error);
}

static bool take_over(StepRun *run, size_t index, Error *error) {
    run->survey = survey_new(run->execution->job, index, error);
    if (!run->survey ||
        !resumption_check_definition(run->execution->job, index, run->survey->step, run->record, error) ||
        !resumption_check_collections(run->survey, run->record, error)) {
        return false;
    }
    run->step = run->survey->step;
    // An insert that is run `--again` repeats its ids, so that it clashes rather than doubles. An upsert must
    // not: an item whose key has changed would clash with its own earlier result.
    run->id_seed =
        g_strjoin("/", run->step->mode == WRITE_UPSERT ? run->execution->instance : run->execution->key,
                  run->step->name, nullptr);
    bson_t *fields = outcome_fields(STATUS_STARTED, nullptr);
    if (value_missing(step_run_field(run, "definition"))) {
        g_autoptr(bson_t) first = resumption_fields(run->survey);
        BCON_APPEND(first, "by_key", BCON_BOOL(run->survey->path == PATH_BY_KEY), "context", "{", "}");
        bson_concat(fields, first);
    }
    // After the definition's identity is taken.
    step_definition_fix_clock(run->survey->step, run->execution->created_at);
    return step_run_store(run, fields, error);
}

static Status live(StepRun *run, size_t index, Error *error) {
    if (!step_execution_start(run->execution, run->scope.step, error) || !take_over(run, index, error)) {
        return STATUS_FAILED;
    }
    Status status = reducer_run(run, run_phases, error);
    return status != STATUS_COMPLETED || counts_skipped(&run->counts) == 0 || recipe_store(run, error)
               ? status
               : STATUS_FAILED;
}

static void log_finished(const StepRun *run, Status status, const char *detail, double seconds) {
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

Status chunk_step_run(const Execution *execution, size_t index, Error *error) {
    g_autoptr(StepDefinition) named = job_bind_step(execution->job, index, error);
    g_auto(StepRun) run = {.execution = execution,
                           .record = named ? step_record_read(execution, named->name, error) : nullptr};
    if (!named || !run.record) {
        return STATUS_FAILED;
    }
    run.scope =
        (LogScope){.job = job_name(execution->job), .instance = execution->instance, .step = named->name};
    run.counts = counts_from(step_run_field(&run, "counts"));
    if (has_status(run.record, STATUS_COMPLETED)) {
        log_finished(&run, STATUS_COMPLETED, "in an earlier run", 0);
        return STATUS_COMPLETED;
    }
    g_autofree char *source = namespace_describe(&named->source);
    g_autofree char *target = namespace_describe(&named->target);
    LOG_EVENT("step.started", &run.scope, nullptr, "%s from %s into %s", write_mode_name(named->mode), source,
              target);

    int64_t started_at = clock_ms();
    Status status = live(&run, index, error);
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

bool chunk_step_discard(const Execution *execution, const bson_t *record, Error *error) {
    Value stored = value_of_bson(record);
    const char *database = value_text(value_field(stored, "target_database"));
    if (!database || has_status(record, STATUS_COMPLETED)) {
        return true;
    }
    Connection *target = step_record_target(record, error);
    const char *partials = value_text(value_field(stored, "partials"));
    return target && phases_discard(execution, target, record, error) &&
           (!partials ||
            collection_drop((Collection){target, execution->settings->repository, partials}, error)) &&
           (!value_integer(value_field(stored, "staged")) ||
            collection_drop((Collection){target, database, value_text(value_field(stored, "destination"))},
                            error));
}
