#include "reader_node/step/scribe.h"

#include "shared/receipt/quota.h"

constexpr int64_t CHECKPOINT_INTERVAL_MS = 500;

struct Scribe {
    const Shift *shift;
    pthread_t thread;
    Monitor monitor;
    bool stopping;
    Error error;
    atomic_bool failed;
    _Atomic int64_t estimate;
};

static bool checkpoint(const Scribe *scribe, Error *error) {
    const StepRun *run = scribe->shift->run;
    g_autoptr(GArray) recorded = intake_checkpoint(scribe->shift->intake, error);
    if (!recorded || recorded->len == 0) {
        return recorded;
    }
    Counts counts = shift_step_counts(scribe->shift);
    bson_t *fields = bson_new();
    counts_append_to(fields, &counts);
    return step_record_set(run->execution, run->scope.step, fields, error) &&
           tickets_delete(scribe->shift->tickets, recorded, error) &&
           (counts_skipped(&counts) == 0 || scribe->shift->tickets->unreceipted ||
            quota_forget(scribe->shift->tickets->receipts, scribe->shift->plan->id, run->execution->term,
                         plan_recorded_through(scribe->shift->plan), error));
}

static void *write_checkpoints(void *argument) {
    Scribe *scribe = argument;
    for (bool first = true; !scribe->failed && !monitor_sleep_unless(&scribe->monitor, &scribe->stopping,
                                                                     CHECKPOINT_INTERVAL_MS);
         first = false) {
        scribe->failed = !checkpoint(scribe, &scribe->error);
        // Here, so that a short job does not pay for it.
        if (first && !scribe->failed && duty_reads_source(scribe->shift->plan->duty) &&
            !step_reads_files(scribe->shift->run->step)) {
            scribe->estimate = survey_estimate_items(scribe->shift->run->survey);
        }
    }
    return nullptr;
}

Scribe *scribe_new(const Shift *shift) {
    Scribe *scribe = g_new(Scribe, 1);
    *scribe = (Scribe){.shift = shift, .monitor = MONITOR_INIT};
    scribe->thread = thread_start(write_checkpoints, scribe);
    return scribe;
}

void scribe_destroy(Scribe *scribe) {
    monitor_raise(&scribe->monitor, &scribe->stopping);
    pthread_join(scribe->thread, nullptr);
    g_free(scribe);
}

bool scribe_check(Scribe *scribe, Error *error) {
    if (scribe->failed) {
        *error = scribe->error;
        return FAIL_WITHIN(error, "cannot store the checkpoint");
    }
    return true;
}

int64_t scribe_estimate(const Scribe *scribe) {
    return scribe->estimate;
}
