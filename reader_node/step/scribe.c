#include "reader_node/step/scribe.h"

#include "reader_node/repository/samples.h"
#include "shared/base/clock.h"
#include "shared/receipt/quota.h"

constexpr int64_t CHECKPOINT_INTERVAL_MS = 500;

struct Scribe {
    const Shift *shift;
    GArray *samples;
    pthread_t thread;
    Monitor monitor;
    bool stopping;
    Error error;
    atomic_bool failed;
    _Atomic int64_t estimate;
};

static void take_sample(const Scribe *scribe, const Counts *counts) {
    samples_add(scribe->samples, sample_of(counts, wall_clock_ms(), scribe->shift->run->execution->term));
}

static bool checkpoint(const Scribe *scribe, Error *error) {
    const StepRun *run = scribe->shift->run;
    g_autoptr(GArray) recorded = intake_checkpoint(scribe->shift->intake, error);
    if (!recorded || recorded->len == 0) {
        return recorded;
    }
    Counts counts = shift_step_counts(scribe->shift);
    bson_t *fields = bson_new();
    counts_append_to(fields, &counts);
    take_sample(scribe, &counts);
    samples_append_to(fields, scribe->samples);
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
    *scribe = (Scribe){.shift = shift, .samples = samples_from(shift->run->record), .monitor = MONITOR_INIT};
    Counts counts = shift_step_counts(shift);
    take_sample(scribe, &counts);
    scribe->thread = thread_start(write_checkpoints, scribe);
    return scribe;
}

void scribe_destroy(Scribe *scribe) {
    monitor_raise(&scribe->monitor, &scribe->stopping);
    pthread_join(scribe->thread, nullptr);
    g_array_unref(scribe->samples);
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
