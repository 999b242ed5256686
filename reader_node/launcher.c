#include "reader_node/launcher.h"

#include "reader_node/flow/step.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/step/meter.h"
#include "reader_node/step/resumption.h"
#include "shared/base/clock.h"
#include "shared/node/stop.h"

bool launcher_configure(Settings *settings, Error *error) {
    return startup(NODE_READER, settings, error) && connections_load("chunkline-reader", error);
}

static bool check_connection(const Job *job, size_t index, const Namespace *name, const char *key_path,
                             Error *error) {
    if (name->connection && !connection_named(name->connection, error)) {
        job_locate_error(job, index, key_path, error);
        return false;
    }
    return true;
}

// On any connection, as receipts lie in a database of that name. The server tells no databases apart by case.
static bool check_outside_repository(const Settings *settings, const Job *job, size_t index,
                                     const Namespace *target, Error *error) {
    if (g_ascii_strcasecmp(target->database, settings->repository) == 0) {
        error_set(error, ERROR_USAGE, nullptr,
                  "the database `%s` holds Chunkline's own records; write to another, or set another "
                  "CHUNKLINE_REPOSITORY",
                  settings->repository);
        job_locate_error(job, index, "write.collection", error);
        return false;
    }
    return true;
}

Job *launcher_load_job(const Settings *settings, const char *path, const char *const *assignments,
                       Error *error) {
    g_autoptr(Job) job = job_load(path, assignments, (const char *const *)environ, error);
    for (size_t index = 0; job && index < job_step_count(job); index++) {
        g_autoptr(StepDefinition) step = job_bind_step(job, index, error);
        if (!step || !check_connection(job, index, &step->source, "read.connection", error) ||
            !check_connection(job, index, &step->target, "write.connection", error) ||
            !check_outside_repository(settings, job, index, &step->target, error)) {
            return nullptr;
        }
    }
    return g_steal_pointer(&job);
}

static bool resumes(const Execution *execution, bool again) {
    return !again && execution->instance && !has_status(execution->newest, STATUS_ABANDONED);
}

// Finds, before anything is written, what would refuse a step. Its other failures are left for the step to
// meet and record: a source that is missing may be one that an earlier step has yet to write.
static bool check_steps(const Execution *execution, bool resuming, Error *error) {
    for (size_t index = 0; index < job_step_count(execution->job); index++) {
        g_autoptr(StepDefinition) step = job_bind_step(execution->job, index, error);
        if (!step) {
            return false;
        }
        g_autoptr(bson_t) record = resuming ? step_record_read(execution, step->name, error) : bson_new();
        if (!record || !resumption_check_definition(execution->job, index, step, record, error)) {
            return false;
        }
        if (!has_status(record, STATUS_COMPLETED)) {
            g_autoptr(Survey) survey = survey_new(execution->job, index, error);
            if (survey ? !resumption_check_collections(survey, record, error)
                       : error->kind != ERROR_PERMANENT) {
                return false;
            }
        }
    }
    return true;
}

// A step under a new name would start from nothing, and write again what the old one wrote.
static bool check_no_step_is_gone(const Execution *execution, Error *error) {
    g_autoptr(GPtrArray) records = step_records_read(execution, error);
    for (guint number = 0; records && number < records->len; number++) {
        Value record = value_of_bson(records->pdata[number]);
        const char *name = step_record_name(records->pdata[number]);
        bool present = value_missing(value_field(record, "definition"));
        for (size_t index = 0; !present && index < job_step_count(execution->job); index++) {
            g_autoptr(StepDefinition) step = job_bind_step(execution->job, index, error);
            present = step && g_strcmp0(step->name, name) == 0;
        }
        if (!present) {
            error_set(error, ERROR_USAGE, nullptr,
                      "this instance has started the step `%s`, which the job no longer has; put it back to "
                      "resume, or start afresh with --again",
                      name);
            job_locate_error(execution->job, 0, "name", error);
            return false;
        }
    }
    return records;
}

static bool abandon_newest(const Execution *execution, Error *error) {
    g_autoptr(GPtrArray) records =
        execution_abandon_newest(execution, error) ? step_records_read(execution, error) : nullptr;
    LogScope scope = {.job = job_name(execution->job), .instance = execution->instance};
    for (guint index = 0; records && index < records->len; index++) {
        // Its target may be one that no longer exists, which must not hold up the new instance for ever.
        if (!chunk_step_discard(execution, records->pdata[index], error)) {
            LOG_WARNING_EVENT("instance.untidy", &scope, nullptr,
                              "its receipts or its staging collection are left behind: %s", error->message);
        }
    }
    if (records) {
        LOG_EVENT("instance.abandoned", &scope, nullptr, "the unfinished instance %s is abandoned",
                  execution->instance);
    }
    return records;
}

// EXIT_COMPLETED means that the execution has started.
static ExitCode admit(Execution *execution, bool again, Error *error) {
    if (!again && has_status(execution->newest, STATUS_COMPLETED)) {
        return EXIT_ALREADY_COMPLETED;
    }
    bool resuming = resumes(execution, again);
    if ((resuming && !check_no_step_is_gone(execution, error)) || !check_steps(execution, resuming, error)) {
        return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    }
    if (!execution_lock(execution, error)) {
        return error->kind == ERROR_SUPERSEDED ? EXIT_ALREADY_RUNNING : EXIT_FAILED;
    }
    bool completed = has_status(execution->newest, STATUS_COMPLETED);
    if (!again && completed) {
        return EXIT_ALREADY_COMPLETED;
    }
    resuming = resumes(execution, again);
    if ((execution->instance && !completed && !resuming && !abandon_newest(execution, error)) ||
        !execution_start(execution, !resuming, error)) {
        return EXIT_FAILED;
    }
    LogScope scope = {.job = job_name(execution->job), .instance = execution->instance};
    LOG_EVENT("job.started", &scope, BCON_NEW("resumed", BCON_BOOL(resuming), "pid", BCON_INT32(getpid())),
              "%s %s as instance %s; version %s, database %s", resuming ? "resuming" : "starting", scope.job,
              scope.instance, CHUNKLINE_VERSION, connections_describe());
    return EXIT_COMPLETED;
}

static Status run_steps(const Execution *execution, Error *error) {
    Status status = STATUS_COMPLETED;
    for (size_t index = 0; status == STATUS_COMPLETED && index < job_step_count(execution->job); index++) {
        status = index > 0 && stop_requested() ? STATUS_STOPPED : step_take_turn(execution, index, error);
    }
    Error recording = {};
    if (!execution_finish(execution, status, status == STATUS_FAILED ? error->message : nullptr,
                          &recording) &&
        status != STATUS_FAILED) {
        *error = recording;
        return STATUS_FAILED;
    }
    return status;
}

static ExitCode finish(const LogScope *scope, Status status, const Error *error, int64_t started_at) {
    double seconds = (double)(clock_ms() - started_at) / 1000;
    g_autofree char *duration = duration_describe(seconds);
    bson_t *fields = outcome_fields(status, status == STATUS_FAILED ? error->message : nullptr);
    BSON_APPEND_DOUBLE(fields, "seconds", seconds);
    if (status == STATUS_FAILED) {
        LOG_ERROR_EVENT("job.finished", scope, fields,
                        "%s FAILED after %s: %s. Nothing is lost; the same command resumes it", scope->job,
                        duration, error->message);
        return EXIT_FAILED;
    }
    LOG_EVENT("job.finished", scope, fields, "%s %s after %s%s", scope->job, status_name(status), duration,
              status == STATUS_STOPPED ? "; the same command resumes it" : "");
    return status == STATUS_STOPPED ? EXIT_STOPPED : EXIT_COMPLETED;
}

ExitCode launcher_run(const Settings *settings, const Job *job, bool again) {
    int64_t started_at = clock_ms();
    Error error = {};
    g_autoptr(Execution) execution = execution_new(settings, job, &error);
    ExitCode refusal = error.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    if (execution) {
        refusal = admit(execution, again, &error);
    }
    LogScope scope = {.job = job_name(job), .instance = execution ? execution->instance : nullptr};
    switch (refusal) {
    case EXIT_COMPLETED:
        return finish(&scope, run_steps(execution, &error), &error, started_at);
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
        return finish(&scope, stop_requested() ? STATUS_STOPPED : STATUS_FAILED, &error, started_at);
    }
}
