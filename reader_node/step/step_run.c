#include "reader_node/step/step_run.h"

void step_run_release(StepRun *run) {
    g_clear_pointer(&run->target_lease, lease_destroy);
    g_clear_pointer(&run->output, output_file_destroy);
    g_clear_pointer(&run->survey, survey_destroy);
    g_clear_pointer(&run->id_seed, g_free);
    g_clear_pointer(&run->noted, bson_destroy);
    g_clear_pointer(&run->record, bson_destroy);
}

Value step_run_field(const StepRun *run, const char *path) {
    return value_at_path(value_of_bson(run->record), path);
}

// Consumes `older`, which may be nullptr.
static bson_t *overlay(bson_t *older, const bson_t *newer) {
    bson_t *both = bson_copy(newer);
    FOR_EACH_FIELD (field, older ? value_of_bson(older) : (Value){}) {
        if (value_missing(value_field(value_of_bson(newer), field.name))) {
            value_append_to(both, field.name, field.value);
        }
    }
    bson_destroy(older);
    return both;
}

void step_run_note(StepRun *run, bson_t *fields) {
    run->noted = overlay(run->noted, fields);
    run->record = overlay(run->record, fields);
    bson_destroy(fields);
}

bool step_run_store(StepRun *run, bson_t *fields, Error *error) {
    g_autoptr(bson_t) own = fields;
    fields = overlay(g_steal_pointer(&run->noted), own);
    bson_t *record = step_record_set(run->execution, run->scope.step, fields, error)
                         ? step_record_read(run->execution, run->scope.step, error)
                         : nullptr;
    // A successor's record must not be acted on.
    if (record &&
        value_integer(value_field(value_of_bson(record), "term")) > lease_term(run->execution->lease)) {
        bson_destroy(record);
        return fail_taken_over(error);
    }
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
