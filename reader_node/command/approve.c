#include "reader_node/command/command.h"
#include "reader_node/command/terminal.h"
#include "reader_node/repository/history.h"
#include "reader_node/repository/step_record.h"
#include "shared/base/clock.h"

// It takes no lease, as a parallel branch may still be running. The first approval stays.
static bool approve(const Execution *execution, const bson_t *record, Error *error) {
    Value stored = value_of_bson(record);
    g_autofree char *name = g_strjoin("@", g_get_user_name(), g_get_host_name(), nullptr);
    g_autofree char *user = g_utf8_make_valid(name, -1);
    bson_t *filter = BCON_NEW("exit_status", "PAUSED", "approved", BCON_NULL);
    value_append_to(filter, "_id", value_field(stored, "_id"));
    if (store_update(execution->repository.steps, filter,
                     BCON_NEW("$set", "{", "approved", "{", "at", BCON_DATE_TIME(wall_clock_ms()), "by",
                              BCON_UTF8(user), "}", "}"),
                     UPDATE_MATCHING, error) < 0) {
        return false;
    }
    const char *earlier = value_text(value_at_path(stored, "approved.by"));
    const char *prompt = value_text(value_field(stored, "prompt"));
    print_line("The step `%s` is approved by %s%s: %s", step_record_name(record), earlier ? earlier : user,
               earlier ? " already" : "", prompt ? prompt : "");
    return true;
}

static ExitCode refuse(const Execution *execution) {
    bool completed = has_status(execution->newest, STATUS_COMPLETED);
    const char *unfinished =
        has_status(execution->newest, STATUS_ABANDONED)
            ? "is abandoned"
            : "has no step that is paused; a step can be approved once the job has reached it";
    LOG_WARNING_EVENT("job.refused", &(LogScope){.instance = execution->instance}, nullptr,
                      "nothing to approve: instance %s %s", execution->instance,
                      completed ? "has completed already" : unfinished);
    return completed ? EXIT_ALREADY_COMPLETED : EXIT_FAILED;
}

ExitCode command_approve(const Invocation *invocation) {
    Error error = {};
    g_autoptr(Execution) execution = execution_visit(&invocation->settings, invocation->operands[0], &error);
    g_autoptr(GPtrArray) records = execution ? step_records_read(execution, &error) : nullptr;
    if (!records) {
        return startup_failed(&error);
    }
    bool resumable =
        !has_status(execution->newest, STATUS_COMPLETED) && !has_status(execution->newest, STATUS_ABANDONED);
    bool any = false;
    for (guint index = 0; resumable && index < records->len; index++) {
        if (history_step_is_paused(value_of_bson(records->pdata[index]))) {
            any = true;
            if (!approve(execution, records->pdata[index], &error)) {
                return startup_failed(&error);
            }
        }
    }
    if (!any) {
        return refuse(execution);
    }
    print_line("The same `run` command now goes on with instance %s.", execution->instance);
    return EXIT_COMPLETED;
}
