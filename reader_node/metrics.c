#include "reader_node/metrics.h"

#include "shared/metrics/registry.h"
#include "shared/value/number.h"

// A short phase may end between two reports, so these would stay behind the step's final counts.
static const MetricId WHILE_RUNNING[] = {
    METRIC_STEP_PROGRESS, METRIC_STEP_SECONDS_LEFT, METRIC_STEP_PARTITIONS, METRIC_STEP_PARTITIONS_DONE,
    METRIC_PHASE_ITEMS,   METRIC_PHASE_COMMITS,     METRIC_PHASE_ROLLBACKS, METRIC_PHASE_SECONDS};

static double number_at(Value fields, const char *name) {
    Value number = value_field(fields, name);
    return value_missing(number) ? 0 : number_double(number);
}

static void set_status(const LogScope *scope, const char *present) {
    for (Labels status = LABELS("RUNNING", "COMPLETED", "FAILED", "STOPPED"); *status; status++) {
        metric_set(METRIC_STEP_STATUS, LABELS(scope->job, scope->step, *status),
                   g_strcmp0(*status, present) == 0);
    }
}

static void on_job_started(const LogScope *scope, Value) {
    metric_set(METRIC_JOB_INFO, LABELS(scope->job, scope->instance), 1);
}

static void on_held(const LogScope *scope, Value) {
    metric_set(METRIC_STEP_HELD, LABELS(scope->job, scope->step), 1);
}

static void on_released(const LogScope *scope, Value) {
    metric_set(METRIC_STEP_HELD, LABELS(scope->job, scope->step), 0);
}

static void on_step_started(const LogScope *scope, Value) {
    metric_forget(METRIC_STEP_ITEMS, LABELS(scope->job, scope->step));
    metric_add(METRIC_STEP_REDELIVERIES, LABELS(scope->job, scope->step), 0);
    on_released(scope, (Value){});
    set_status(scope, "RUNNING");
}

static void set_if_known(MetricId id, const LogScope *scope, Value number, double divisor) {
    if (value_missing(number)) {
        metric_forget(id, LABELS(scope->job, scope->step));
    } else {
        metric_set(id, LABELS(scope->job, scope->step), number_double(number) / divisor);
    }
}

static void on_progress(const LogScope *scope, Value fields) {
    const char *phase = value_text(value_field(fields, "phase"));
    for (Labels outcome = ITEM_OUTCOMES; *outcome; outcome++) {
        metric_raise(METRIC_PHASE_ITEMS, LABELS(scope->job, scope->step, phase, *outcome),
                     number_at(fields, *outcome));
    }
    for (Labels activity = LABELS("reading", "waiting", "processing", "writing", "held"); *activity;
         activity++) {
        g_autofree char *name = g_strconcat("seconds_", *activity, nullptr);
        metric_raise(METRIC_PHASE_SECONDS, LABELS(scope->job, scope->step, phase, *activity),
                     number_at(fields, name));
    }
    metric_raise(METRIC_PHASE_COMMITS, LABELS(scope->job, scope->step, phase), number_at(fields, "commits"));
    metric_raise(METRIC_PHASE_ROLLBACKS, LABELS(scope->job, scope->step, phase),
                 number_at(fields, "rollbacks"));
    set_if_known(METRIC_STEP_PROGRESS, scope, value_field(fields, "percent"), 100);
    set_if_known(METRIC_STEP_SECONDS_LEFT, scope, value_field(fields, "seconds_left"), 1);
    set_if_known(METRIC_STEP_PARTITIONS, scope, value_field(fields, "partitions"), 1);
    set_if_known(METRIC_STEP_PARTITIONS_DONE, scope, value_field(fields, "partitions_done"), 1);
}

static void on_step_finished(const LogScope *scope, Value fields) {
    for (size_t index = 0; index < G_N_ELEMENTS(WHILE_RUNNING); index++) {
        metric_forget(WHILE_RUNNING[index], LABELS(scope->job, scope->step));
    }
    for (Labels outcome = ITEM_OUTCOMES; *outcome; outcome++) {
        metric_set(METRIC_STEP_ITEMS, LABELS(scope->job, scope->step, *outcome), number_at(fields, *outcome));
    }
    on_released(scope, fields);
    set_status(scope, value_text(value_field(fields, "status")));
}

static void on_redelivery(const LogScope *scope, Value) {
    metric_add(METRIC_STEP_REDELIVERIES, LABELS(scope->job, scope->step), 1);
}

static void on_child_died(const LogScope *, Value) {
    metric_add(METRIC_CHILD_DEATHS, LABELS(), 1);
}

static const struct {
    const char *event;
    void (*hear)(const LogScope *scope, Value fields);
} EVENTS[] = {{"job.started", on_job_started},      {"step.started", on_step_started},
              {"step.progress", on_progress},       {"step.finished", on_step_finished},
              {"chunk.redelivered", on_redelivery}, {"child.died", on_child_died},
              {"throttle.held", on_held},           {"throttle.released", on_released}};

static void hear(LogLevel, const char *event, const LogScope *scope, Value fields) {
    for (size_t index = 0; index < G_N_ELEMENTS(EVENTS); index++) {
        if (g_str_equal(event, EVENTS[index].event)) {
            EVENTS[index].hear(scope, fields);
        }
    }
}

Exporter *reader_exporter_new(const Settings *settings, Error *error) {
    if (settings->metrics) {
        log_add_observer(hear);
    }
    return exporter_new(NODE_READER, settings, error);
}
