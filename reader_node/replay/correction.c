#include "reader_node/replay/correction.h"

#include "reader_node/job/late.h"
#include "reader_node/job/step_template.h"
#include "reader_node/replay/stored_parameters.h"
#include "reader_node/step/resumption.h"
#include "shared/pipeline/pipeline.h"
#include "shared/value/calendar.h"

static bool is_of_instance(const Job *job, const Execution *execution) {
    g_autofree char *key = instance_key(job);
    return g_strcmp0(key, execution->key) == 0;
}

// The one in which job_parameters reads dates, or nullptr.
static GTimeZone *first_zone(const Job *job) {
    for (size_t index = 0; index < job_step_count(job); index++) {
        g_autoptr(StepDefinition) step = job_bind_step(job, index, &(Error){});
        if (step && step->partition.timezone) {
            return zone_find(step->partition.timezone, nullptr, &(Error){});
        }
    }
    return nullptr;
}

Job *correction_load(const Execution *execution, const char *path, Error *error) {
    Value instance = value_of_bson(execution->newest);
    Value parameters = value_field(instance, "parameters");
    g_autoptr(Job) job = job_load_with_stored(path, parameters, nullptr, error);
    if (!job || is_of_instance(job, execution)) {
        return g_steal_pointer(&job);
    }
    // A date that was given without an offset is another instant in each of the steps' zones.
    g_autoptr(GTimeZone) zone = first_zone(job);
    g_autoptr(Job) local = zone ? job_load_with_stored(path, parameters, zone, error) : nullptr;
    if (local && is_of_instance(local, execution)) {
        return g_steal_pointer(&local);
    }
    error_set(error, ERROR_USAGE, nullptr,
              "%s is not the job of instance %s; keep `job: %s` and the identifying `params` as they were",
              path, execution->instance, value_text(value_field(instance, "job")));
    return nullptr;
}

static bool check_step(const Job *job, size_t index, const StepDefinition *step, const bson_t *record,
                       Error *error) {
    static const char *const FIXED[] = {"source", "target", "mode", "key", "scope", nullptr};
    if (!resumption_check_parts(job, index, step, record, FIXED, "a replay needs it as it was", error)) {
        return false;
    }
    g_autoptr(Pipeline) pipeline = pipeline_new(step->process, error);
    if (pipeline && pipeline_grouping(pipeline)) {
        error_set(error, ERROR_USAGE, nullptr,
                  "a replay cannot add a `$group`; run the corrected job with --again");
        job_locate_error(job, index, "process", error);
        return false;
    }
    return pipeline;
}

static Value stored_value(const Placeholder *placeholder, [[maybe_unused]] size_t number, void *record,
                          Error *error) {
    Value values = value_field(value_field(value_of_bson(record), "bound"), placeholder->scope);
    Value value = value_field(values, placeholder->name);
    if (value_missing(value)) {
        error_set(error, ERROR_USAGE, nullptr,
                  "the step ran without `${%s.%.100s}`, so a replay has no value for it; write the value out",
                  placeholder->scope, placeholder->name);
    }
    return value;
}

static StepDefinition *bind_as_it_ran(const Job *job, size_t index, const bson_t *record, Error *error) {
    g_autoptr(bson_t) values =
        late_values(job_step(job, index)->template->late, stored_value, (bson_t *)record, error);
    return values && job_settle_step(job, index, value_of_bson(values), error)
               ? job_bind_step(job, index, error)
               : nullptr;
}

bool correction_find_step(const Job *job, const bson_t *record, size_t *index, Error *error) {
    for (*index = 0; *index < job_step_count(job); ++*index) {
        if (g_strcmp0(job_step(job, *index)->name, step_record_name(record)) == 0) {
            g_autoptr(StepDefinition) step = bind_as_it_ran(job, *index, record, error);
            return step && check_step(job, *index, step, record, error);
        }
    }
    error_set(error, ERROR_USAGE, nullptr,
              "the step `%s` has skipped items, and the job no longer has it; put it back",
              step_record_name(record));
    job_locate_error(job, 0, "name", error);
    return false;
}
