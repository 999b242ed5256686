#include "reader_node/step/step_run.h"

void step_run_release(StepRun *run) {
    g_clear_pointer(&run->target_lease, lease_destroy);
    g_clear_pointer(&run->output, output_file_destroy);
    g_clear_pointer(&run->survey, survey_destroy);
    g_clear_pointer(&run->id_seed, g_free);
    g_clear_pointer(&run->record, bson_destroy);
}

Value step_run_field(const StepRun *run, const char *path) {
    return value_at_path(value_of_bson(run->record), path);
}

bool step_run_store(StepRun *run, bson_t *fields, Error *error) {
    bson_t *record = step_record_set(run->execution, run->scope.step, fields, error)
                         ? step_record_read(run->execution, run->scope.step, error)
                         : nullptr;
    if (record) {
        bson_destroy(run->record);
        run->record = record;
    }
    return record;
}

Collection step_run_destination(const StepRun *run) {
    Collection destination = run->survey->target.collection;
    destination.name = value_text(step_run_field(run, "destination"));
    return destination;
}

Collection step_run_partials(const StepRun *run) {
    return (Collection){run->survey->target.collection.connection, run->execution->settings->repository,
                        value_text(step_run_field(run, "partials"))};
}
