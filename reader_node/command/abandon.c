#include "reader_node/command/command.h"
#include "reader_node/repository/abandonment.h"
#include "reader_node/repository/history.h"
#include "reader_node/repository/step_record.h"
#include "shared/node/log.h"

static ExitCode refuse_completed(const Execution *execution) {
    LOG_WARNING_EVENT(
        "job.refused", &(LogScope){.instance = execution->instance}, nullptr,
        "nothing done: instance %s has completed already; `chunkline run --again` starts a fresh "
        "one",
        execution->instance);
    return EXIT_ALREADY_COMPLETED;
}

static ExitCode refuse_running(const Execution *execution, const char *reader) {
    LOG_WARNING_EVENT("job.refused", &(LogScope){.instance = execution->instance}, nullptr,
                      "nothing done: %s is running this job with these parameters; `chunkline stop` stops it",
                      reader);
    return EXIT_ALREADY_RUNNING;
}

ExitCode command_abandon(const Invocation *invocation) {
    Error error = {};
    g_autoptr(Execution) execution = execution_visit(&invocation->settings, invocation->operands[0], &error);
    if (!execution || !step_records_check_formats(execution, &error)) {
        return startup_failed(&error);
    }
    if (has_status(execution->newest, STATUS_COMPLETED)) {
        return refuse_completed(execution);
    }
    if (!execution_lock_visited(execution, &error)) {
        return error.kind == ERROR_SUPERSEDED ? refuse_running(execution, error.message)
                                              : startup_failed(&error);
    }
    // A reader may have completed it before the lease was ours.
    g_autoptr(bson_t) present = history_find(&execution->repository, execution->instance, &error);
    if (present && has_status(present, STATUS_COMPLETED)) {
        return refuse_completed(execution);
    }
    bool tidy = false;
    if (!present || !instance_abandon(execution, &tidy, &error)) {
        return startup_failed(&error);
    }
    return tidy ? EXIT_COMPLETED : EXIT_FAILED;
}
