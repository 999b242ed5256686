#include "reader_node/step/intake.h"

#include "reader_node/output/export.h"
#include "reader_node/repository/plan_store.h"
#include "reader_node/script/listeners.h"
#include "shared/receipt/receipt.h"

static bool analyze(Intake *intake, const Partition *partition, Value data) {
    Value context = duty_reads_source(intake->plan->duty) ? value_of_bson(partition->context) : (Value){};
    intake->failed = intake->failed ||
                     !listeners_call(intake->run->turn->listeners, "analyze", data, context, &intake->error);
    return !intake->failed;
}

static bool is_for_file(const Intake *intake) {
    return duty_gives_results(intake->plan->duty) && step_writes_file(intake->run->step);
}

bool intake_take(Intake *intake, const Partition *partition, const Report *report, GBytes *piece) {
    intake->failed = intake->failed || (is_for_file(intake) && !export_take(intake->run, intake->plan, report,
                                                                            piece, &intake->error));
    FOR_EACH_FIELD (collected, report->collected) {
        analyze(intake, partition, collected.value);
    }
    return !intake->failed;
}

void intake_finish(Intake *intake, const Partition *partition) {
    if (duty_reads_source(intake->plan->duty) && !listeners_define(intake->run->turn->listeners, "collect")) {
        g_autoptr(bson_t) counts = counts_to_bson(&partition->counts);
        intake->behind = !analyze(intake, partition, value_of_bson(counts));
    }
}

bool intake_check(const Intake *intake, Error *error) {
    if (intake->failed) {
        *error = intake->error;
    }
    return !intake->failed;
}

static bool take_progress(Intake *intake, const Progress *progress, Value collected) {
    Plan *plan = intake->plan;
    if (progress->partition < 0 || progress->partition >= plan->partitions->len) {
        return false;
    }
    const Partition *partition = plan->partitions->pdata[progress->partition];
    if (progress->ticket <= partition->through) {
        return true;
    }
    intake->behind = !intake_take(intake, partition, &(Report){.collected = collected}, nullptr);
    bool has_range = !value_missing(progress->done.to);
    bool fits = plan_record(plan, progress);
    if (fits && partition->remaining->len == 0 && has_range) {
        intake_finish(intake, partition);
    }
    return fits;
}

static bool take_receipt(Intake *intake, const Receipt *receipt, bool resuming) {
    Progress progress = {.ticket = receipt->ticket,
                         .partition = receipt->partition,
                         .done = {receipt->range.from, receipt->reached},
                         .range_end = receipt->range_end,
                         .counts = receipt->counts};
    progress.counts.redelivered += resuming && !receipt->done;
    g_autoptr(GArray) parts = plan_split(intake->plan, &progress, receipt->shares);
    bool fits = true;
    for (guint index = 0; fits && index < parts->len; index++) {
        fits = take_progress(intake, &g_array_index(parts, Progress, index), receipt->collected);
    }
    return fits;
}

bool intake_take_receipts(Intake *intake, const GPtrArray *receipts, bool resuming, Error *error) {
    for (guint index = 0; index < receipts->len; index++) {
        Receipt receipt = receipt_from(receipts->pdata[index]);
        if (receipt.claimed && !take_receipt(intake, &receipt, resuming)) {
            return FAIL(
                error, ERROR_PERMANENT,
                "a receipt in %s.receipts does not fit the checkpoint; if the repository was changed by "
                "hand, start afresh with --again",
                intake->run->execution->settings->repository);
        }
    }
    return true;
}

static bool secure(void *context, Error *error) {
    Intake *intake = context;
    if (is_for_file(intake) && !export_sync(intake->run, error)) {
        return false;
    }
    LOCKED(&intake->monitor);
    return (!intake->behind || intake_check(intake, error)) && turn_save(intake->run->turn, false, error);
}

GArray *intake_checkpoint(Intake *intake, Error *error) {
    return plan_store_checkpoint(intake->run->execution, intake->plan, (Precondition){secure, intake}, error);
}
