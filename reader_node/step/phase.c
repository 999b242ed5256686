#include "reader_node/step/phase.h"

#include "reader_node/repository/plan_store.h"
#include "reader_node/step/conveyor.h"
#include "shared/mongo/retry.h"
#include "shared/receipt/quota.h"
#include "shared/receipt/reject.h"

static TicketBook ticket_book(const Execution *execution, Connection *target, const char *plan) {
    return (TicketBook){.execution = execution,
                        .receipts = receipts_in(target, execution->settings->repository),
                        .plan = plan};
}

// Brings the checkpoint level with the receipts, which are then no longer needed.
static bool settle(const TicketBook *tickets, Plan *plan, bool resuming, Error *error) {
    bool may_have_workers = plan_unfinished(plan) > 0;
    if (may_have_workers &&
        !(tickets_void(tickets, error) && tickets_record_all(tickets, plan, resuming, error))) {
        return false;
    }
    g_autoptr(GArray) recorded = plan_store_checkpoint(tickets->execution, plan, error);
    return recorded && tickets_delete(tickets, nullptr, error);
}

static bson_t *plan_fields(const char *path, const Plan *plan, bool complete) {
    return BCON_NEW(path, "{", "id", BCON_UTF8(plan->id), "complete", BCON_BOOL(complete), "partitions",
                    BCON_INT64(plan->partitions->len), "duty", BCON_INT32(plan->duty), "}");
}

static Plan *draw_up(StepRun *run, const Phase *phase, Error *error) {
    g_autofree char *id = g_uuid_string_random();
    Retry retry = retry_with_limit(run->step->retry_limit);
    do {
        g_autoptr(Plan) plan = plan_new(id);
        if (phase->planner(run, phase, plan, error)) {
            return g_steal_pointer(&plan);
        }
    } while (retry_after(&retry,
                         (strcmp(phase->name, "read") == 0 ? &run->survey->source : &run->survey->target)
                             ->collection.connection,
                         error));
    return nullptr;
}

// The plan counts only once all of it is stored, so a planner that was cut off plans again.
static Plan *make_plan(StepRun *run, const char *path, const Phase *phase, Error *error) {
    const char *unfinished = value_text(value_field(step_run_field(run, path), "id"));
    if (unfinished && !plan_store_delete(run->execution, unfinished, error)) {
        return nullptr;
    }
    g_autoptr(Plan) plan = draw_up(run, phase, error);
    bool stored = plan && step_run_store(run, plan_fields(path, plan, false), error) &&
                  plan_store_insert(run->execution, plan, error) &&
                  step_run_store(run, plan_fields(path, plan, true), error);
    return stored ? g_steal_pointer(&plan) : nullptr;
}

static Plan *open_plan(StepRun *run, const char *path, const Phase *phase, Error *error) {
    Value stored = step_run_field(run, path);
    if (!value_integer(value_field(stored, "complete"))) {
        return make_plan(run, path, phase, error);
    }
    g_autoptr(Plan) plan = plan_store_take_over(run->execution, value_text(value_field(stored, "id")), error);
    if (!plan) {
        return nullptr;
    }
    if (plan->partitions->len != value_integer(value_field(stored, "partitions"))) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "the job repository has lost some of the step's partitions; start afresh with --again");
        return nullptr;
    }
    plan->duty = (Duty)value_integer(value_field(stored, "duty"));
    TicketBook tickets = ticket_book(run->execution, run->survey->target.collection.connection, plan->id);
    return settle(&tickets, plan, true, error) ? g_steal_pointer(&plan) : nullptr;
}

// The collection is made here, as transactions that each made it would collide.
static bool allow_skips(const Shift *shift, Error *error) {
    Collection receipts = shift->tickets->receipts;
    Counts counts = shift_step_counts(shift);
    g_auto(Catalog) rejects = {};
    return shift->run->step->skip_limit == 0 ||
           (catalog_ensure(&rejects, rejects_in(receipts.connection, receipts.database), (Value){}, error) &&
            quota_open(receipts, shift->plan->id, shift->run->execution->term, counts_skipped(&counts),
                       error));
}

Status phase_run(StepRun *run, Phase *phase, Error *error) {
    g_autofree char *path = g_strconcat("plans.", phase->name, nullptr);
    g_autoptr(Plan) plan = open_plan(run, path, phase, error);
    if (!plan) {
        return STATUS_FAILED;
    }
    phase->duty = plan->duty;
    TicketBook tickets = ticket_book(run->execution, run->survey->target.collection.connection, plan->id);
    tickets.target_lease = plan->duty == DUTY_PUBLISH ? run->target_lease : nullptr;
    Shift shift = shift_new(run, phase->name, phase->level, plan, &tickets);
    bool good = plan_unfinished(plan) == 0 || (allow_skips(&shift, error) && conveyor_run(&shift, error));
    Error settling = {};
    bool settled =
        settle(&tickets, plan, false, &settling) && (good || lease_confirm(run->execution->lease, &settling));
    run->counts = run->before_phase = shift_step_counts(&shift);
    // A worker's complaint about its receipt is best explained by the takeover that voided it.
    if (!settled && (good || settling.kind == ERROR_SUPERSEDED)) {
        *error = settling;
        return STATUS_FAILED;
    }
    if (!good) {
        return STATUS_FAILED;
    }
    return plan_unfinished(plan) == 0 ? STATUS_COMPLETED : STATUS_STOPPED;
}

bool phases_discard(const Execution *execution, Connection *target, const bson_t *record, Error *error) {
    FOR_EACH_FIELD (plan, value_field(value_of_bson(record), "plans")) {
        TicketBook tickets = ticket_book(execution, target, value_text(value_field(plan.value, "id")));
        if (!tickets_void(&tickets, error) || !tickets_delete(&tickets, nullptr, error)) {
            return false;
        }
    }
    return true;
}
