#include "reader_node/step/phase.h"

#include "reader_node/repository/plan_store.h"
#include "reader_node/step/conveyor.h"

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
                    BCON_INT64(plan->partitions->len), "}");
}

// The plan counts only once all of it is stored, so a planner that was cut off plans again.
static Plan *make_plan(StepRun *run, const char *path, Planner *planner, Error *error) {
    const char *unfinished = value_text(value_field(step_run_field(run, path), "id"));
    if (unfinished && !plan_store_delete(run->execution, unfinished, error)) {
        return nullptr;
    }
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(Plan) plan = plan_new(id);
    bool stored = planner(run, plan, error) && step_run_store(run, plan_fields(path, plan, false), error) &&
                  plan_store_insert(run->execution, plan, error) &&
                  step_run_store(run, plan_fields(path, plan, true), error);
    return stored ? g_steal_pointer(&plan) : nullptr;
}

static Plan *open_plan(StepRun *run, const char *path, Planner *planner, Error *error) {
    Value stored = step_run_field(run, path);
    if (!value_integer(value_field(stored, "complete"))) {
        return make_plan(run, path, planner, error);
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
    TicketBook tickets = ticket_book(run->execution, run->survey->target.collection.connection, plan->id);
    return settle(&tickets, plan, true, error) ? g_steal_pointer(&plan) : nullptr;
}

bool phase_run(StepRun *run, const char *name, Planner *planner, bool *finished, Error *error) {
    g_autofree char *path = g_strconcat("plans.", name, nullptr);
    g_autoptr(Plan) plan = open_plan(run, path, planner, error);
    if (!plan) {
        return false;
    }
    TicketBook tickets = ticket_book(run->execution, run->survey->target.collection.connection, plan->id);
    bool good = plan_unfinished(plan) == 0 || conveyor_run(run, plan, &tickets, error);
    Error settling = {};
    bool settled =
        settle(&tickets, plan, false, &settling) && (good || lease_confirm(run->execution->lease, &settling));
    run->counts = plan_counts(plan);
    *finished = plan_unfinished(plan) == 0;
    // A worker's complaint about its receipt is best explained by the takeover that voided it.
    if (!settled && (good || settling.kind == ERROR_SUPERSEDED)) {
        *error = settling;
        return false;
    }
    return good;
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
