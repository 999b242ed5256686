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

static bool take_receipt(Intake *intake, const Receipt *receipt, bool resuming) {
    Plan *plan = intake->plan;
    if (receipt->partition < 0 || receipt->partition >= plan->partitions->len) {
        return false;
    }
    const Partition *partition = plan->partitions->pdata[receipt->partition];
    if (receipt->ticket <= partition->through) {
        return true;
    }
    Progress progress = {receipt->ticket,    receipt->partition, {receipt->range.from, receipt->reached},
                         receipt->range_end, receipt->counts,    0};
    progress.counts.redelivered += resuming && !receipt->done;
    intake->behind = !intake_take(intake, partition, &(Report){.collected = receipt->collected}, nullptr);
    bool fits = plan_record(plan, &progress);
    if (fits && partition->remaining->len == 0 && !value_missing(receipt->reached)) {
        intake_finish(intake, partition);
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
