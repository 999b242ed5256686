#include "reader_node/launcher.h"

#include "reader_node/flow/flow.h"
#include "reader_node/flow/preflight.h"
#include "reader_node/flow/shape.h"
#include "reader_node/job/outline.h"
#include "reader_node/repository/abandonment.h"
#include "reader_node/repository/orders.h"
#include "reader_node/repository/roster.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/step/meter.h"
#include "shared/base/clock.h"
#include "shared/node/stop.h"

bool launcher_configure(Settings *settings, Error *error) {
    return startup(NODE_READER, settings, error) && connections_load("chunkline-reader", error);
}

Job *launcher_load_job(const Settings *settings, const char *path, const char *const *assignments,
                       Error *error) {
    g_autoptr(Job) job = job_load(path, assignments, (const char *const *)environ, error);
    for (size_t index = 0; job && index < job_step_count(job); index++) {
        if (!preflight_check_places(settings, job, index, false, error)) {
            return nullptr;
        }
    }
    return g_steal_pointer(&job);
}

bool launcher_needs_broker(const Job *job) {
    for (size_t index = 0; index < job_step_count(job); index++) {
        if (job_step(job, index)->kind != STEP_CHUNK) {
            continue;
        }
        g_autoptr(StepDefinition) step = job_bind_step(job, index, &(Error){});
        if (!step || step->partition.handler != HANDLER_LOCAL) {
            return true;
        }
    }
    return false;
}

static bool resumes(const Execution *execution, bool again) {
    return !again && execution->instance && !has_status(execution->newest, STATUS_ABANDONED);
}

// EXIT_COMPLETED means that the execution has started.
static ExitCode admit(Execution *execution, bool again, bool *resumed, Error *error) {
    if (!again && has_status(execution->newest, STATUS_COMPLETED)) {
        return EXIT_ALREADY_COMPLETED;
    }
    bool unfinished = execution->instance && !has_status(execution->newest, STATUS_COMPLETED);
    g_autoptr(Standing) standing = !unfinished || step_records_check_formats(execution, error)
                                       ? standing_read(execution, resumes(execution, again), error)
                                       : nullptr;
    if (!standing || !preflight_check(standing, error)) {
        return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    }
    if (!execution_lock(execution, error)) {
        return error->kind == ERROR_SUPERSEDED ? EXIT_ALREADY_RUNNING : EXIT_FAILED;
    }
    bool completed = has_status(execution->newest, STATUS_COMPLETED);
    if (!again && completed) {
        return EXIT_ALREADY_COMPLETED;
    }
    bool resuming = *resumed = resumes(execution, again);
    if ((execution->instance && !completed && !resuming && !instance_abandon(execution, nullptr, error)) ||
        !execution_start(execution, !resuming, flow_shape(execution->job), error)) {
        return EXIT_FAILED;
    }
    LogScope scope = {.job = job_name(execution->job), .instance = execution->instance};
    LOG_EVENT("job.started", &scope, BCON_NEW("resumed", BCON_BOOL(resuming), "pid", BCON_INT32(getpid())),
              "%s %s as instance %s; version %s, database %s", resuming ? "resuming" : "starting", scope.job,
              scope.instance, CHUNKLINE_VERSION, connections_describe());
    return EXIT_COMPLETED;
}

// Consumes `fields`, which are as outcome_to_bson gives them.
static ExitCode finish(const LogScope *scope, const Outcome *outcome, bson_t *fields, int64_t started_at) {
    double seconds = (double)(clock_ms() - started_at) / 1000;
    g_autofree char *duration = duration_describe(seconds);
    g_autofree char *ended = outcome_describe(fields);
    BSON_APPEND_DOUBLE(fields, "seconds", seconds);
    if (outcome->status == STATUS_FAILED) {
        LOG_ERROR_EVENT("job.finished", scope, fields, "%s %s after %s: %s%s", scope->job, ended, duration,
                        outcome->error.message,
                        strstr(outcome->error.message, "--again") || outcome->declared
                            ? ""
                            : ". Nothing is lost; the same command resumes it");
        return EXIT_FAILED;
    }
    g_autofree char *outlook =
        outcome->paused
            ? g_strdup_printf("; after `chunkline approve %s`, the same command resumes it", scope->instance)
            : g_strdup("; the same command resumes it");
    LOG_EVENT("job.finished", scope, fields, "%s %s after %s%s", scope->job, ended, duration,
              outcome->status == STATUS_STOPPED ? outlook : "");
    return outcome->status == STATUS_STOPPED ? EXIT_STOPPED : EXIT_COMPLETED;
}

static ExitCode run_flow(const Execution *execution, bool resumed, const LogScope *scope,
                         int64_t started_at) {
    g_autoptr(OrderWatch) watch = order_watch_new(execution);
    g_autoptr(RosterKeeper) roster =
        launcher_needs_broker(execution->job) ? roster_keeper_new(execution) : nullptr;
    Outcome outcome = {};
    bson_t *fields = flow_run(execution, resumed, &outcome);
    return finish(scope, &outcome, fields, started_at);
}

ExitCode launcher_run(const Settings *settings, const Job *job, bool again) {
    int64_t started_at = clock_ms();
    Error error = {};
    g_autoptr(Execution) execution = execution_new(settings, job, &error);
    ExitCode refusal = error.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    bool resumed = false;
    if (execution) {
        refusal = admit(execution, again, &resumed, &error);
    }
    LogScope scope = {.job = job_name(job), .instance = execution ? execution->instance : nullptr};
    switch (refusal) {
    case EXIT_COMPLETED:
        return run_flow(execution, resumed, &scope, started_at);
    case EXIT_USAGE:
        return startup_failed(&error);
    case EXIT_ALREADY_COMPLETED:
        LOG_WARNING_EVENT("job.refused", &scope, nullptr,
                          "nothing done: instance %s of %s has completed already; `chunkline run --again` "
                          "starts a fresh one",
                          scope.instance, scope.job);
        return refusal;
    case EXIT_ALREADY_RUNNING:
        LOG_WARNING_EVENT("job.refused", &scope, nullptr, "nothing done: %s is running this instance of %s",
                          error.message, scope.job);
        return refusal;
    default:
        Outcome outcome = {.status = stop_requested() ? STATUS_STOPPED : STATUS_FAILED, .error = error};
        return finish(&scope, &outcome, outcome_to_bson(&outcome, nullptr, &(Counts){}), started_at);
    }
}
