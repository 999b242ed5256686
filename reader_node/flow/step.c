#include "reader_node/flow/step.h"

#include "reader_node/flow/preflight.h"
#include "reader_node/flow/work.h"
#include "reader_node/job/routes.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/script/listeners.h"
#include "reader_node/step/meter.h"
#include "shared/base/clock.h"

static LogScope scope_of(const Standing *standing, size_t index) {
    const Execution *execution = standing->execution;
    return (LogScope){.job = job_name(execution->job),
                      .instance = execution->instance,
                      .step = job_step(execution->job, index)->name};
}

// `ending` has the fields of outcome_to_bson, and `counts`.
static void log_finished(const LogScope *scope, const bson_t *ending, const char *detail, double seconds,
                         const TimeUse *time) {
    Counts counts = counts_from(value_field(value_of_bson(ending), "counts"));
    bson_t *fields = bson_new();
    for (const char *const *name = WORD_LIST("status", "exit_status", "error"); *name; name++) {
        value_append_to(fields, *name, value_field(value_of_bson(ending), *name));
    }
    g_autoptr(bson_t) numbers = counts_to_bson(&counts);
    bson_concat(fields, numbers);
    BSON_APPEND_DOUBLE(fields, "seconds", seconds);
    time_use_append_to(fields, time);
    g_autofree char *use = time_use_describe(time, seconds);
    g_autofree char *summary = counts_describe(&counts);
    g_autofree char *hint =
        counts_skipped(&counts) > 0
            ? g_strdup_printf("; `chunkline rejects %s` lists the skipped items", scope->instance)
            : g_strdup("");
    bool counted = memcmp(&counts, &(Counts){}, sizeof counts) != 0;
    g_autofree char *ended = outcome_describe(ending);
    log_event(has_status(ending, STATUS_FAILED) ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "step.finished", scope,
              fields, "%s (%s)%s%s%s%s", ended, detail, counted ? ": " : "", counted ? summary : "", use,
              hint);
}

Outcome step_recall(const Standing *standing, size_t index) {
    const Job *job = standing->execution->job;
    for (size_t inner = index + 1; inner < job_step(job, index)->end; inner = job_step(job, inner)->end) {
        if (bson_has_field(standing_record(standing, inner), "status")) {
            step_recall(standing, inner);
        }
    }
    const bson_t *record = standing_record(standing, index);
    LogScope scope = scope_of(standing, index);
    log_finished(&scope, record, "in an earlier run", 0, &(TimeUse){});
    Outcome outcome = {.status = has_status(record, STATUS_FAILED) ? STATUS_FAILED : STATUS_COMPLETED};
    const char *cause = value_text(standing_field(standing, index, "error"));
    error_set(&outcome.error, ERROR_PERMANENT, nullptr, "%s", cause ? cause : "");
    return outcome;
}

// Waiting for approval, or going through branches that have completed, is no new start.
static bool admit(Standing *standing, size_t index, int64_t *starts, Error *error) {
    const FlowStep *step = job_step(standing->execution->job, index);
    const bson_t *record = standing_record(standing, index);
    bool is_void = standing_is_void(standing, index);
    bool is_new = is_void || !(has_status(record, STATUS_COMPLETED) ||
                               g_str_equal(standing_exit_status(standing, index), PAUSED));
    *starts = step_record_starts(record) + is_new;
    if (is_new && step->start_limit > 0 && *starts > step->start_limit) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "the step `%s` has used up its `start_limit` of %" PRId64
                  "; raise that, or start afresh with --again",
                  step->name, step->start_limit);
        job_locate_error(standing->execution->job, index, "start_limit", error);
        return false;
    }
    return is_void ? work_discard(standing, index, error)
                   : preflight_check_compensated(standing, index, error);
}

static bool record_start(Turn *turn, int64_t starts, Error *error) {
    bson_t *fields = outcome_fields(STATUS_STARTED, nullptr);
    BSON_APPEND_INT64(fields, "starts", starts);
    return turn_save_with(turn, fields, error) &&
           step_execution_start(turn->execution, turn->scope.step, error);
}

static bool open_listeners(Turn *turn, Value step, Error *error) {
    Value task = value_field(step, "task");
    turn->listeners = listeners_new(turn, value_field(step, "listeners"),
                                    value_missing(task) ? value_field(step, "process") : task, error);
    return turn->listeners;
}

// Returns the step with all its values bound.
static bson_t *prepare(const Standing *standing, Turn *turn, Error *error) {
    const Execution *execution = turn->execution;
    if (!listeners_call(turn->listeners, "before_step", (Value){}, (Value){}, error)) {
        return nullptr;
    }
    g_autoptr(bson_t) fields = bson_new();
    if (job_step_is_late(execution->job, turn->index, "")) {
        g_autoptr(bson_t) values = standing_bind(standing, turn->index, value_of_bson(turn->context), error);
        if (!values ||
            !preflight_check_places(execution->settings, execution->job, turn->index, true, error)) {
            return nullptr;
        }
        if (!value_identical(value_of_bson(values), standing_field(standing, turn->index, "bound"))) {
            BSON_APPEND_DOCUMENT(fields, "bound", values);
        }
    }
    return turn_save_with(turn, g_steal_pointer(&fields), error)
               ? job_bind_document(execution->job, turn->index, error)
               : nullptr;
}

// What fails after the work has succeeded must not make a restart do the work again.
static Outcome work_once(Standing *standing, Turn *turn, Value step) {
    StepKind kind = job_step(turn->execution->job, turn->index)->kind;
    if (value_integer(standing_field(standing, turn->index, "worked"))) {
        const char *exit_status = value_text(standing_field(standing, turn->index, "work_exit_status"));
        g_free(turn->exit_status);
        turn->exit_status = g_strdup(exit_status);
        return (Outcome){.status = STATUS_COMPLETED};
    }
    Outcome outcome = work_run(standing, turn, step);
    if (outcome.status == STATUS_COMPLETED && kind != STEP_PARALLEL &&
        g_strcmp0(turn->exit_status, status_name(STATUS_FAILED)) != 0 &&
        listeners_define(turn->listeners, "after_step")) {
        bson_t *fields = BCON_NEW("worked", BCON_BOOL(true));
        bson_append_utf8(fields, "work_exit_status", -1, turn->exit_status, -1);
        counts_append_to(fields, &turn->counts);
        outcome.status = turn_save_with(turn, fields, &outcome.error) ? STATUS_COMPLETED : STATUS_FAILED;
    }
    return outcome;
}

static Outcome run_between_listeners(Standing *standing, Turn *turn) {
    Outcome outcome = {.status = STATUS_FAILED};
    g_autoptr(bson_t) unsettled = job_bind_document(turn->execution->job, turn->index, &outcome.error);
    if (!unsettled || !open_listeners(turn, value_of_bson(unsettled), &outcome.error)) {
        return outcome;
    }
    g_autoptr(bson_t) step = prepare(standing, turn, &outcome.error);
    if (step) {
        outcome = work_once(standing, turn, value_of_bson(step));
    }
    outcome_conclude(&outcome, turn, "after_step");
    g_clear_pointer(&turn->listeners, listeners_destroy);
    return outcome;
}

// The mark is stored with the failure, so that a restart takes the same way however soon it comes.
static bson_t *ending_fields(const Turn *turn, const Outcome *outcome) {
    bson_t *fields = outcome_to_bson(outcome, turn->exit_status, &turn->counts);
    const Route *route = outcome->status == STATUS_FAILED && !outcome->fatal
                             ? route_for(job_step(turn->execution->job, turn->index),
                                         value_text(value_field(value_of_bson(fields), "exit_status")), true)
                             : nullptr;
    BSON_APPEND_BOOL(fields, "handled", route && (route->way == WAY_STEP || route->way == WAY_END));
    bson_append_utf8(fields, "own_exit_status", -1,
                     outcome->status == STATUS_STOPPED ? nullptr : turn->exit_status, -1);
    counts_append_to(fields, &turn->counts);
    BSON_APPEND_DATE_TIME(fields, "ended_at", wall_clock_ms());
    return fields;
}

static bool record_end(Turn *turn, const Outcome *outcome, Error *error) {
    return turn_save_with(turn, ending_fields(turn, outcome), error) &&
           step_execution_finish(turn->execution, turn->scope.step,
                                 outcome_to_bson(outcome, turn->exit_status, &turn->counts), &turn->counts,
                                 turn->context, error);
}

Outcome step_take_turn(Standing *standing, size_t index, size_t memory_bytes) {
    Outcome outcome = {.status = STATUS_FAILED, .fatal = true};
    int64_t starts = 0;
    if (!admit(standing, index, &starts, &outcome.error)) {
        return outcome;
    }
    g_auto(Turn) turn = {.execution = standing->execution,
                         .job = standing->context,
                         .index = index,
                         .scope = scope_of(standing, index),
                         .memory_bytes = memory_bytes,
                         .context = value_to_bson(standing_field(standing, index, "context")),
                         .counts = counts_from(standing_field(standing, index, "counts"))};
    g_autofree char *description = work_describe(turn.execution->job, index);
    LOG_EVENT("step.started", &turn.scope, nullptr, "%s", description);

    int64_t started_at = clock_ms();
    if (record_start(&turn, starts, &outcome.error)) {
        outcome = run_between_listeners(standing, &turn);
    }
    Error recording = {};
    if (!record_end(&turn, &outcome, &recording)) {
        outcome_fail(&outcome, &recording);
        outcome.fatal = true;
        g_clear_pointer(&turn.exit_status, g_free);
    }
    standing_replace(standing, index, ending_fields(&turn, &outcome));
    double seconds = (double)(clock_ms() - started_at) / 1000;
    g_autofree char *duration = duration_describe(seconds);
    log_finished(&turn.scope, standing_record(standing, index),
                 outcome.status == STATUS_FAILED ? outcome.error.message : duration, seconds, &turn.time);
    return outcome;
}
