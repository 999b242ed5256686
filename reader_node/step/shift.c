#include "reader_node/step/shift.h"
#include "reader_node/step/sizing.h"

static Place place_of(const StepRun *run, Collection collection, const char *uuid_field) {
    return (Place){collection.database, collection.name, step_run_field(run, uuid_field)};
}

static WritePath path_of(const StepRun *run, Duty duty) {
    if (duty_gives_results(duty) && step_writes_file(run->step)) {
        return PATH_RETURN;
    }
    return duty_gives_results(duty) && value_integer(step_run_field(run, "by_key")) ? PATH_BY_KEY
                                                                                    : PATH_TRANSACTION;
}

Shift shift_new(Intake *intake, const char *phase, int64_t level, TicketBook *tickets) {
    const StepRun *run = intake->run;
    Plan *plan = intake->plan;
    Place source = place_of(run, run->survey->source.collection, "source_uuid");
    Place partials = place_of(run, step_run_partials(run), "partials_uuid");
    Place destination = place_of(run, step_run_destination(run), "destination_uuid");
    Place target = place_of(run, run->survey->target.collection, "target_uuid");
    const Place routes[DUTY_COUNT][2] = {[DUTY_WRITE] = {source, destination},
                                         [DUTY_FOLD] = {source, partials},
                                         [DUTY_COMBINE] = {partials, partials},
                                         [DUTY_MERGE] = {partials, destination},
                                         [DUTY_PUBLISH] = {destination, target}};
    bson_t *job_context = turn_job_context(run->turn);
    bson_t *step_context = bson_copy(run->turn->context);
    bson_t *projection = plan->duty == DUTY_FOLD ? sizing_projection(run->survey) : bson_new();
    return (Shift){
        run,
        phase,
        plan,
        tickets,
        intake,
        job_context,
        step_context,
        projection,
        {.job = run->scope.job,
         .instance = run->scope.instance,
         .step = value_of_bson(run->step->document),
         .params = value_of_bson(job_parameters(run->execution->job)),
         .job_context = value_of_bson(job_context),
         .step_context = value_of_bson(step_context),
         .now = run->execution->created_at,
         .repository = tickets->receipts.database,
         .duty = plan->duty,
         .source = routes[plan->duty][0],
         .index = run->survey->field_index,
         .projection = value_of_bson(projection),
         .sorts_matches = duty_reads_source(plan->duty) && sizing_sorts_matches(run->survey),
         .level = level,
         .destination = routes[plan->duty][1],
         .shard_key = duty_gives_results(plan->duty) ? value_of_bson(run->survey->shard_key) : (Value){},
         .origin = source,
         .path = path_of(run, plan->duty),
         .commit_bytes = sizing_commit_bytes(run->survey),
         .batch_bytes = sizing_batch_bytes(run->survey),
         .id_seed = run->id_seed,
         .plan = plan->id}};
}

void shift_release(Shift *shift) {
    bson_destroy(shift->job_context);
    bson_destroy(shift->step_context);
    bson_destroy(shift->projection);
}

Counts shift_step_counts(const Shift *shift) {
    Counts counts = duty_step_counts(shift->plan->duty, plan_counts(shift->plan));
    counts_add(&counts, &shift->run->before_phase);
    return counts;
}

bool shift_carries_items(const Shift *shift) {
    return duty_reads_source(shift->plan->duty) &&
           (shift->run->step->partition.handler == HANDLER_CHUNKS || shift->assignment.path == PATH_RETURN);
}
