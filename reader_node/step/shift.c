#include "reader_node/step/shift.h"

static Place place_of(const StepRun *run, Collection collection, const char *uuid_field) {
    return (Place){collection.database, collection.name, step_run_field(run, uuid_field)};
}

Shift shift_new(const StepRun *run, const char *phase, int64_t level, Plan *plan, TicketBook *tickets) {
    Place source = place_of(run, run->survey->source.collection, "source_uuid");
    Place partials = place_of(run, step_run_partials(run), "partials_uuid");
    Place destination = place_of(run, step_run_destination(run), "destination_uuid");
    Place target = place_of(run, run->survey->target.collection, "target_uuid");
    const Place routes[DUTY_COUNT][2] = {[DUTY_WRITE] = {source, destination},
                                         [DUTY_FOLD] = {source, partials},
                                         [DUTY_COMBINE] = {partials, partials},
                                         [DUTY_MERGE] = {partials, destination},
                                         [DUTY_PUBLISH] = {destination, target}};
    bool by_key = duty_gives_results(plan->duty) && value_integer(step_run_field(run, "by_key"));
    return (Shift){run,
                   phase,
                   plan,
                   tickets,
                   {.job = run->scope.job,
                    .instance = run->scope.instance,
                    .step = value_of_bson(run->step->document),
                    .params = value_of_bson(job_parameters(run->execution->job)),
                    .now = run->execution->created_at,
                    .repository = tickets->receipts.database,
                    .duty = plan->duty,
                    .source = routes[plan->duty][0],
                    .index = run->survey->field_index,
                    .level = level,
                    .destination = routes[plan->duty][1],
                    .path = by_key ? PATH_BY_KEY : PATH_TRANSACTION,
                    .id_seed = run->id_seed,
                    .plan = plan->id}};
}

Counts shift_step_counts(const Shift *shift) {
    Counts counts = plan_counts(shift->plan);
    if (!duty_reads_source(shift->plan->duty)) {
        counts.read = 0;
    }
    if (!duty_gives_results(shift->plan->duty)) {
        counts.written = 0;
    }
    counts_add(&counts, &shift->run->before_phase);
    return counts;
}

bool shift_carries_items(const Shift *shift) {
    return duty_reads_source(shift->plan->duty) && shift->run->step->partition.handler == HANDLER_CHUNKS;
}
