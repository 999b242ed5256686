#include "reader_node/flow/flow.h"

#include "reader_node/flow/step.h"
#include "reader_node/flow/work.h"
#include "reader_node/job/routes.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/script/listeners.h"
#include "shared/base/threads.h"
#include "shared/node/stop.h"

typedef struct {
    Standing *standing;
    size_t first;
    size_t memory_bytes;
    Outcome outcome;
    pthread_t thread;
} Branch;

static const FlowStep *step_at(const Standing *standing, size_t index) {
    return job_step(standing->execution->job, index);
}

static const Route *stored_route(const Standing *standing, size_t index) {
    return route_for(step_at(standing, index), standing_exit_status(standing, index),
                     has_status(standing_record(standing, index), STATUS_FAILED));
}

static bool has_stopped_here(const Standing *standing, size_t index) {
    const Route *route = stored_route(standing, index);
    return has_status(standing_record(standing, index), STATUS_COMPLETED) && route && route->way == WAY_STOP;
}

// The job file may have changed since a failure was handled.
static bool is_left_alone(const Standing *standing, size_t index) {
    const Route *route = stored_route(standing, index);
    return standing_is_settled(standing, index) &&
           (has_status(standing_record(standing, index), STATUS_COMPLETED) ||
            (route && (route->way == WAY_STEP || route->way == WAY_END)));
}

// The last failure that was handled is the likely reason.
static void add_handled_failure(const Standing *standing, size_t index, Error *error) {
    size_t first = step_at(standing, index)->first;
    const char *name = nullptr;
    const char *cause = nullptr;
    for (size_t other = first; other != NO_STEP; other = step_at(standing, other)->below) {
        if (value_integer(standing_field(standing, other, "handled"))) {
            name = step_at(standing, other)->name;
            cause = value_text(standing_field(standing, other, "error"));
        }
    }
    if (cause) {
        Error declared = *error;
        error_set(error, ERROR_PERMANENT, nullptr, "%s, after `%s` had failed: %s", declared.message, name,
                  cause);
    }
}

static void declare_failure(const Standing *standing, size_t index, Outcome *outcome) {
    if (outcome->status != STATUS_FAILED) {
        error_set(&outcome->error, ERROR_PERMANENT, nullptr,
                  "the step `%s` ended as %s, which its `next` leads to `fail`",
                  step_at(standing, index)->name, standing_exit_status(standing, index));
        add_handled_failure(standing, index, &outcome->error);
    }
    outcome->status = STATUS_FAILED;
    outcome->declared = true;
}

// Returns the step that follows. If that is NO_STEP, the step's outcome has become the branch's.
static size_t follow(const Standing *standing, size_t index, bool stopped_before, Outcome *outcome) {
    if (outcome->status == STATUS_STOPPED || outcome->fatal) {
        return NO_STEP;
    }
    const Route *route = stored_route(standing, index);
    bool failed = outcome->status == STATUS_FAILED;
    if (!route || (route->way == WAY_STOP && stopped_before && !failed)) {
        return failed ? NO_STEP : step_at(standing, index)->below;
    }
    if (route->way == WAY_FAIL) {
        declare_failure(standing, index, outcome);
    } else {
        *outcome = (Outcome){.status = route->way == WAY_STOP ? STATUS_STOPPED : STATUS_COMPLETED};
    }
    return route->way == WAY_STEP ? route->step : NO_STEP;
}

static Outcome walk(Standing *standing, size_t index, size_t memory_bytes) {
    Outcome outcome = {.status = STATUS_COMPLETED};
    while (index != NO_STEP) {
        bool left_alone = is_left_alone(standing, index);
        if (!left_alone && index > 0 && stop_requested()) {
            return (Outcome){.status = STATUS_STOPPED};
        }
        bool stopped_before = has_stopped_here(standing, index);
        outcome = left_alone ? step_recall(standing, index) : step_take_turn(standing, index, memory_bytes);
        index = follow(standing, index, stopped_before, &outcome);
    }
    return outcome;
}

static void *run_branch(void *argument) {
    Branch *branch = argument;
    branch->outcome = walk(branch->standing, branch->first, branch->memory_bytes);
    return nullptr;
}

Outcome flow_run_branches(Standing *standing, size_t index, size_t memory_bytes) {
    const GArray *firsts = step_at(standing, index)->branches;
    guint count = firsts->len;
    g_autofree Branch *branches = g_new0(Branch, count);
    for (guint number = 0; number < count; number++) {
        branches[number] = (Branch){
            .standing = standing, .first = index_at(firsts, number), .memory_bytes = memory_bytes / count};
        branches[number].thread = thread_start(run_branch, &branches[number]);
    }
    Outcome outcome = {.status = STATUS_COMPLETED};
    for (guint number = 0; number < count; number++) {
        pthread_join(branches[number].thread, nullptr);
        outcome_join(&outcome, &branches[number].outcome);
    }
    return outcome;
}

// Makes the next run try again the steps whose failure was handled, their own or that of a step around them.
// The inner ones come first, so that a crash leaves none to resume without its mark.
static bool reopen_handled(const Standing *standing, Error *error) {
    for (size_t index = standing->records->len; index-- > 0;) {
        bool handled = false;
        for (size_t at = index; !handled && at != NO_STEP; at = step_at(standing, at)->parent) {
            handled = value_integer(standing_field(standing, at, "handled"));
        }
        if (handled && has_status(standing_record(standing, index), STATUS_FAILED) &&
            !step_record_amend(standing->execution, step_at(standing, index)->name,
                               BCON_NEW("handled", BCON_BOOL(false), "compensated", BCON_BOOL(true)),
                               error)) {
            return false;
        }
    }
    return true;
}

static Outcome run_between_listeners(Standing *standing, Turn *turn) {
    Outcome outcome = {.status = STATUS_FAILED};
    g_autoptr(Listeners) listeners =
        listeners_new(turn, job_listeners(turn->execution->job), (Value){}, &outcome.error);
    if (!listeners) {
        return outcome;
    }
    turn->listeners = listeners;
    if (listeners_call(listeners, "before_job", (Value){}, (Value){}, &outcome.error) &&
        turn_save(turn, false, &outcome.error)) {
        outcome = walk(standing, 0, turn->memory_bytes);
    }
    outcome_conclude(&outcome, turn, "after_job");
    turn->listeners = nullptr;
    Error saving = {};
    if (!turn_save(turn, false, &saving) || (outcome.declared && !reopen_handled(standing, &saving))) {
        outcome_fail(&outcome, &saving);
        g_clear_pointer(&turn->exit_status, g_free);
    }
    return outcome;
}

bson_t *flow_run(const Execution *execution, bool resuming, Outcome *outcome) {
    *outcome = (Outcome){.status = STATUS_FAILED};
    g_autoptr(Standing) standing = standing_read(execution, resuming, &outcome->error);
    g_auto(Turn) turn = {.execution = execution,
                         .job = standing ? standing->context : nullptr,
                         .scope = {.job = job_name(execution->job), .instance = execution->instance},
                         .memory_bytes = execution->settings->memory_bytes,
                         .context = bson_new()};
    if (standing) {
        *outcome = run_between_listeners(standing, &turn);
    }
    g_autoptr(bson_t) fields = outcome_to_bson(outcome, turn.exit_status, &turn.counts);
    g_autoptr(bson_t) context = standing ? turn_job_context(&turn) : bson_new();
    Error recording = {};
    if (!execution_finish(execution, fields, context, &recording)) {
        outcome_fail(outcome, &recording);
        return outcome_to_bson(outcome, nullptr, &turn.counts);
    }
    if (standing && outcome->status == STATUS_COMPLETED) {
        work_tidy(standing, &turn.scope);
    }
    return g_steal_pointer(&fields);
}
