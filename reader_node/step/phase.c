#include "reader_node/step/phase.h"

#include "reader_node/output/export.h"
#include "reader_node/repository/plan_store.h"
#include "reader_node/step/conveyor.h"
#include "reader_node/step/file_source.h"
#include "shared/mongo/retry.h"
#include "shared/receipt/quota.h"
#include "shared/receipt/reject.h"

static TicketBook ticket_book(const Execution *execution, Connection *target, const char *plan) {
    return (TicketBook){.execution = execution,
                        .receipts = receipts_in(target, execution->settings->repository),
                        .plan = plan};
}

// Brings the checkpoint level with the receipts, which are then no longer needed.
static bool settle(TicketBook *tickets, Intake *intake, bool resuming, Error *error) {
    tickets->spares_own = resuming;
    bool may_have_workers = plan_unfinished(intake->plan) > 0;
    if (may_have_workers && !tickets->unreceipted) {
        g_autoptr(GPtrArray) receipts = tickets_void(tickets, error) ? tickets_read(tickets, error) : nullptr;
        if (!receipts || !intake_take_receipts(intake, receipts, resuming, error)) {
            return false;
        }
    }
    g_autoptr(GArray) recorded = intake_checkpoint(intake, error);
    if (recorded && tickets->unreceipted) {
        return !may_have_workers || export_drop_later_rejects(intake->run, intake->plan, resuming, error);
    }
    bool may_have_receipts =
        resuming || may_have_workers || tickets->issued > 0 || intake->run->step->skip_limit > 0;
    return recorded && (!may_have_receipts || tickets_delete(tickets, nullptr, error));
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
    // The id is stored first so that the partitions can be cleared away, which one alone is not worth.
    bool stored =
        plan && (plan->partitions->len == 1 || step_run_store(run, plan_fields(path, plan, false), error)) &&
        plan_store_insert(run->execution, plan, error) &&
        step_run_store(run, plan_fields(path, plan, true), error);
    return stored ? g_steal_pointer(&plan) : nullptr;
}

static Plan *take_over_plan(const StepRun *run, Value stored, Error *error) {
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
    return g_steal_pointer(&plan);
}

// The collection is made here, as transactions that each made it would collide.
static bool allow_skips(const Shift *shift, Error *error) {
    Collection receipts = shift->tickets->receipts;
    Counts counts = shift_step_counts(shift);
    g_auto(Catalog) rejects = {};
    return shift->run->step->skip_limit == 0 || shift->tickets->unreceipted ||
           (catalog_ensure(&rejects, rejects_in(receipts.connection, receipts.database), (Value){}, error) &&
            quota_open(receipts, shift->plan->id, shift->run->execution->term, counts_skipped(&counts),
                       error));
}

// For `chunkline throttle` to show.
static void note_throttle(StepRun *run) {
    g_autoptr(bson_t) limits = throttle_to_bson(run->step->throttle);
    Value stored = step_run_field(run, "throttle");
    if (value_missing(stored) ? !bson_empty(limits) : !value_identical(stored, value_of_bson(limits))) {
        step_run_note(run, BCON_NEW("throttle", BCON_DOCUMENT(limits)));
    }
}

Status phase_run(StepRun *run, Phase *phase, Error *error) {
    note_throttle(run);
    g_autofree char *path = g_strconcat("plans.", phase->name, nullptr);
    bool resuming = value_integer(value_field(step_run_field(run, path), "complete"));
    g_autoptr(Plan) plan =
        resuming ? take_over_plan(run, step_run_field(run, path), error) : make_plan(run, path, phase, error);
    if (!plan || (run->noted && !bson_empty(run->noted) && !step_run_store(run, bson_new(), error))) {
        return STATUS_FAILED;
    }
    phase->duty = plan->duty;
    Intake intake = {.run = run, .plan = plan, .monitor = MONITOR_INIT};
    TicketBook tickets = ticket_book(run->execution, run->survey->target.collection.connection, plan->id);
    tickets.target_lease = plan->duty == DUTY_PUBLISH ? run->target_lease : nullptr;
    tickets.unreceipted = duty_gives_results(plan->duty) && step_writes_file(run->step);
    if ((tickets.unreceipted && !run->is_published && !export_open(run, plan, error)) ||
        (resuming && !settle(&tickets, &intake, true, error))) {
        return STATUS_FAILED;
    }
    g_auto(Shift) shift = shift_new(&intake, phase->name, phase->level, &tickets);
    bool good = plan_unfinished(plan) == 0 || ((!resuming || file_source_resume(run, plan, error)) &&
                                               allow_skips(&shift, error) && conveyor_run(&shift, error));
    Error settling = {};
    bool settled = settle(&tickets, &intake, false, &settling) &&
                   (good || lease_confirm(run->execution->lease, &settling));
    run->counts = run->before_phase = shift_step_counts(&shift);
    run->is_untouched = settled && !good && duty_reads_source(plan->duty) && run->counts.commits == 0;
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
