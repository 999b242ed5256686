#include "reader_node/step/chunk_step.h"

#include "reader_node/output/export.h"
#include "reader_node/partition/partitioner.h"
#include "reader_node/replay/recipe.h"
#include "reader_node/repository/plan_store.h"
#include "reader_node/step/file_source.h"
#include "reader_node/step/merging.h"
#include "reader_node/step/phase.h"
#include "reader_node/step/resumption.h"
#include "reader_node/target/reducer.h"
#include "shared/receipt/reject.h"

static bool plan_writing(StepRun *run, [[maybe_unused]] const Phase *phase, Plan *plan, Error *error) {
    plan->duty = DUTY_WRITE;
    return partitioner_plan(run->survey, &run->scope, plan, error);
}

static Status run_phases(StepRun *run, Error *error) {
    if (run->survey->groups) {
        return merging_run(run, error);
    }
    return recipe_store_contexts(run, DUTY_WRITE, error)
               ? phase_run(run, &(Phase){.name = "read", .planner = plan_writing}, error)
               : STATUS_FAILED;
}

// An insert that is run `--again` repeats its ids, so that it clashes rather than doubles. An upsert must
// not: an item whose key has changed would clash with its own earlier result.
char *chunk_step_id_seed(const Execution *execution, const StepDefinition *step) {
    return g_strjoin("/",
                     step->mode == WRITE_UPSERT && execution->instance ? execution->instance : execution->key,
                     step->name, nullptr);
}

// Only `verify` asks, so a user who may insert but not read loses no more than that.
static bool adds_to_nothing(const Survey *survey) {
    WriteMode mode = survey->step->mode;
    if (step_writes_file(survey->step) || (mode != WRITE_INSERT && mode != WRITE_UPSERT)) {
        return false;
    }
    g_autoptr(bson_t) any =
        catalog_exists(&survey->target)
            ? store_find_one(survey->target.collection, bson_new(),
                             BCON_NEW("projection", "{", "_id", BCON_INT32(1), "}"), &(Error){})
            : bson_new();
    return any && bson_empty(any);
}

static bool take_over(StepRun *run, size_t index, Error *error) {
    run->survey = survey_new(run->execution->job, index, error);
    if (!run->survey ||
        !repository_check_target(&run->execution->repository, run->survey->target.collection.connection,
                                 error) ||
        !resumption_check_definition(run->execution->job, index, run->survey->step, run->record, error) ||
        !resumption_check_collections(run->survey, run->record, error) ||
        !file_source_check(run->execution, run->survey, run->record, error)) {
        return false;
    }
    run->step = run->survey->step;
    run->survey->listeners = run->turn->listeners;
    run->id_seed = chunk_step_id_seed(run->execution, run->step);
    bson_t *fields = bson_new();
    if (value_missing(step_run_field(run, "definition"))) {
        g_autoptr(bson_t) first = resumption_fields(run->survey);
        BCON_APPEND(first, "by_key", BCON_BOOL(run->survey->path == PATH_BY_KEY));
        BSON_APPEND_BOOL(first, "found_empty", adds_to_nothing(run->survey));
        bson_concat(fields, first);
    }
    if (value_integer(step_run_field(run, "untouched"))) {
        BSON_APPEND_BOOL(fields, "untouched", false);
    }
    if (run->survey->output_path) {
        BSON_APPEND_UTF8(fields, "output_path", run->survey->output_path);
    }
    // After the definition's identity is taken.
    step_definition_fix_clock(run->survey->step, run->execution->created_at);
    step_run_note(run, fields);
    return true;
}

Status chunk_step_run(Turn *turn, Error *error) {
    g_auto(StepRun) run = {.execution = turn->execution,
                           .turn = turn,
                           .scope = turn->scope,
                           .record = step_record_read(turn->execution, turn->scope.step, error),
                           .counts = turn->counts};
    if (!run.record || !take_over(&run, turn->index, error)) {
        return STATUS_FAILED;
    }
    Status status = reducer_run(&run, run_phases, error);
    turn->counts = run.counts;
    // A file's first error often asks for another setting, which a step that had begun could not take.
    if (run.is_untouched && step_reads_files(run.step)) {
        step_run_store(&run, BCON_NEW("untouched", BCON_BOOL(true)), &(Error){});
    }
    return status != STATUS_COMPLETED || counts_skipped(&run.counts) == 0 || recipe_store(&run, error)
               ? status
               : STATUS_FAILED;
}

char *chunk_step_describe(const StepDefinition *step) {
    g_autofree char *source = step_describe_source(step);
    g_autofree char *target = step_describe_target(step);
    return g_strdup_printf("%s from %s into %s",
                           step_writes_file(step) ? "export" : write_mode_name(step->mode), source, target);
}

bool chunk_step_discard(const Execution *execution, const bson_t *record, Error *error) {
    Value stored = value_of_bson(record);
    const char *database = value_text(value_field(stored, "target_database"));
    if (value_missing(value_field(stored, "definition")) || has_status(record, STATUS_COMPLETED)) {
        return true;
    }
    Connection *target = step_record_target(record, error);
    const char *partials = value_text(value_field(stored, "partials"));
    const char *output = value_text(value_field(stored, "output_path"));
    g_autofree char *tag = export_tag(execution, step_record_name(record));
    return target && phases_discard(execution, target, record, error) &&
           (!output || output_file_discard(output, tag, error)) &&
           (!partials ||
            collection_drop((Collection){target, execution->settings->repository, partials}, error)) &&
           (!value_integer(value_field(stored, "staged")) ||
            collection_drop((Collection){target, database, value_text(value_field(stored, "destination"))},
                            error));
}

bool chunk_step_forget(const Execution *execution, const bson_t *record, bool spares_own, Error *error) {
    Connection *target = step_record_target(record, error);
    if (!target || !chunk_step_discard(execution, record, error)) {
        return false;
    }
    FOR_EACH_FIELD (plan, value_field(value_of_bson(record), "plans")) {
        if (!plan_store_delete(execution, value_text(value_field(plan.value, "id")), error)) {
            return false;
        }
    }
    bson_t *filter = rejects_of_step(execution->instance, step_record_name(record));
    BCON_APPEND(filter, "_id.ticket", "{", "$lt",
                BCON_INT64(ticket_of(lease_term(execution->lease) + (spares_own ? 0 : 1), 0)), "}");
    return store_delete(rejects_in(target, execution->settings->repository), filter, error);
}
