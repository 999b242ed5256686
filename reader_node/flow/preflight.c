#include "reader_node/flow/preflight.h"

#include "reader_node/job/late.h"
#include "reader_node/job/routes.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/step/file_source.h"
#include "reader_node/step/resumption.h"
#include "reader_node/task/task.h"

static bool check_connection(const Job *job, size_t index, const Namespace *name, const char *key_path,
                             bool settled, Error *error) {
    if (name->connection && (settled || !job_step_is_late(job, index, key_path)) &&
        !connection_named(name->connection, error)) {
        job_locate_error(job, index, key_path, error);
        return false;
    }
    return true;
}

// On any connection, as receipts lie in a database of that name. The server tells no databases apart by case.
static bool check_outside_repository(const Settings *settings, const Job *job, size_t index,
                                     const Namespace *target, Error *error) {
    if (target->database && g_ascii_strcasecmp(target->database, settings->repository) == 0) {
        error_set(error, ERROR_USAGE, nullptr,
                  "the database `%s` holds Chunkline's own records; write to another, or set another "
                  "CHUNKLINE_REPOSITORY",
                  settings->repository);
        job_locate_error(job, index, "write.collection", error);
        return false;
    }
    return true;
}

static bool check_task(const Job *job, size_t index, bool settled, Error *error) {
    g_autoptr(bson_t) step = job_bind_document(job, index, error);
    if (step && (settled || !job_step_is_late(job, index, "task.connection")) &&
        !task_check_connection(value_field(value_of_bson(step), "task"), error)) {
        job_locate_error(job, index, "task.connection", error);
        return false;
    }
    return step;
}

bool preflight_check_places(const Settings *settings, const Job *job, size_t index, bool settled,
                            Error *error) {
    if (job_step(job, index)->kind != STEP_CHUNK) {
        return job_step(job, index)->kind != STEP_TASK || check_task(job, index, settled, error);
    }
    g_autoptr(StepDefinition) step = job_bind_step(job, index, error);
    return step && check_connection(job, index, &step->source, "read.connection", settled, error) &&
           check_connection(job, index, &step->target, "write.connection", settled, error) &&
           check_outside_repository(settings, job, index, &step->target, error);
}

// During a pause, an operator may create anything.
static bool may_prepare(const FlowStep *earlier, const FlowStep *step) {
    return earlier->kind == STEP_TASK || earlier->kind == STEP_PAUSE ||
           late_within(node_at_path(earlier->node, "write.collection")) ||
           (node_at_path(earlier->node, "write.file") && node_at_path(step->node, "read.file"));
}

bool preflight_must_wait(const Job *job, const Standing *standing, size_t index) {
    bool bound = standing && !standing_is_void(standing, index) &&
                 !value_missing(standing_field(standing, index, "bound"));
    bool waits = !bound && job_step_is_late(job, index, "");
    g_autofree bool *earlier = routes_earlier_steps(job_outline(job), index);
    for (size_t other = 0; !waits && other < job_step_count(job); other++) {
        waits = earlier[other] && may_prepare(job_step(job, other), job_step(job, index)) &&
                !(standing && standing_is_settled(standing, other));
    }
    return waits;
}

static bool may_run(const Standing *standing, size_t index) {
    for (; index != NO_STEP; index = job_step(standing->execution->job, index)->parent) {
        if (standing_is_settled(standing, index)) {
            return false;
        }
    }
    return true;
}

static bool check_step(const Standing *standing, size_t index, Error *error) {
    const Job *job = standing->execution->job;
    g_autoptr(bson_t) nothing = bson_new();
    const bson_t *record = standing_is_void(standing, index) ? nothing : standing_record(standing, index);
    if (bson_has_field(record, "definition") && job_step_is_late(job, index, "")) {
        g_autoptr(bson_t) values =
            standing_bind(standing, index, value_field(value_of_bson(record), "context"), error);
        if (!values) {
            return false;
        }
    } else if (job_step_is_late(job, index, "")) {
        return true;
    }
    g_autoptr(StepDefinition) step = job_bind_step(job, index, error);
    if (!step || !resumption_check_definition(job, index, step, record, error)) {
        return false;
    }
    if (!may_run(standing, index) || value_integer(value_field(value_of_bson(record), "worked")) ||
        preflight_must_wait(job, standing, index)) {
        return true;
    }
    // A source that is missing may be one that an earlier step has yet to write.
    g_autoptr(Survey) survey = survey_new(job, index, error);
    return survey ? repository_check_target(&standing->execution->repository,
                                            survey->target.collection.connection, error) &&
                        resumption_check_collections(survey, record, error) &&
                        file_source_check(standing->execution, survey, record, error)
                  : error->kind == ERROR_PERMANENT;
}

// A step under a new name would start from nothing, and write again what the old one wrote.
static bool check_still_there(const Job *job, const bson_t *record, Error *error) {
    bool present = !bson_has_field(record, "definition");
    for (size_t index = 0; !present && index < job_step_count(job); index++) {
        const FlowStep *step = job_step(job, index);
        present = step->kind == STEP_CHUNK && g_strcmp0(step->name, step_record_name(record)) == 0;
    }
    if (!present) {
        error_set(error, ERROR_USAGE, nullptr,
                  "this instance has started the step `%s`, which the job no longer has; put it back to "
                  "resume, or start afresh with --again",
                  step_record_name(record));
        job_locate_error(job, 0, "name", error);
    }
    return present;
}

bool preflight_check(const Standing *standing, Error *error) {
    const Job *job = standing->execution->job;
    for (guint number = 0; number < standing->stored->len; number++) {
        if (!check_still_there(job, standing->stored->pdata[number], error)) {
            return false;
        }
    }
    for (size_t index = 0; index < job_step_count(job); index++) {
        if (job_step(job, index)->kind == STEP_CHUNK && !check_step(standing, index, error)) {
            return false;
        }
    }
    return true;
}

bool preflight_check_compensated(const Standing *standing, size_t index, Error *error) {
    int64_t written = value_integer(standing_field(standing, index, "counts.written"));
    const char *database = value_text(standing_field(standing, index, "target_database"));
    const char *name = value_text(standing_field(standing, index, "destination"));
    const char *mode = value_text(standing_field(standing, index, "definition.mode"));
    if (!value_integer(standing_field(standing, index, "compensated")) || written == 0 || !database ||
        !name || g_strcmp0(mode, write_mode_name(WRITE_INSERT)) != 0) {
        return true;
    }
    Collection target = {step_record_target(standing_record(standing, index), error), database, name};
    // With no query the server would give an estimate.
    g_autoptr(bson_t) reply =
        target.connection ? store_read(target,
                                       BCON_NEW("count", BCON_UTF8(name), "query", "{", "_id", "{", "$exists",
                                                BCON_BOOL(true), "}", "}", "limit", BCON_INT64(written)),
                                       error)
                          : nullptr;
    int64_t present = reply ? value_integer(value_field(value_of_bson(reply), "n")) : 0;
    return reply && (present >= written ||
                     FAIL(error, ERROR_USAGE,
                          "the step had written %" PRId64 " documents when it failed, and %s.%s has %" PRId64
                          " after the compensation, so going on would leave some out; start afresh with "
                          "--again",
                          written, database, name, present));
}
