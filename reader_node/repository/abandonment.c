#include "reader_node/repository/abandonment.h"

#include "reader_node/repository/step_record.h"
#include "reader_node/step/chunk_step.h"

bool instance_abandon(const Execution *execution, bool *tidy, Error *error) {
    g_autoptr(GPtrArray) records =
        execution_abandon_newest(execution, error) ? step_records_read(execution, error) : nullptr;
    if (!records) {
        return false;
    }
    LogScope scope = {.job = value_text(value_field(value_of_bson(execution->newest), "job")),
                      .instance = execution->instance};
    bool cleared = true;
    for (guint index = 0; index < records->len; index++) {
        // Its target may be one that no longer exists, which must not hold up a new instance for ever.
        if (!chunk_step_discard(execution, records->pdata[index], error)) {
            cleared = false;
            LOG_WARNING_EVENT(
                "instance.untidy", &scope, nullptr,
                "the step `%s` leaves receipts, a staging collection or a temporary file behind: %s",
                step_record_name(records->pdata[index]), error->message);
        }
    }
    if (tidy) {
        *tidy = cleared;
    }
    LOG_EVENT("instance.abandoned", &scope, nullptr, "the unfinished instance %s is abandoned",
              execution->instance);
    return true;
}
