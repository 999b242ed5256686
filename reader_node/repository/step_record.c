#include "reader_node/repository/step_record.h"

#include "shared/base/clock.h"

static bson_t *record_id(const Execution *execution, const char *step) {
    return BCON_NEW("_id", "{", "instance", BCON_UTF8(execution->instance), "step", BCON_UTF8(step), "}");
}

GPtrArray *step_records_read(const Execution *execution, Error *error) {
    return store_find(execution->repository.steps, filter_id_prefix("instance", execution->instance),
                      BCON_NEW("sort", "{", "ran_at", BCON_INT32(1), "}"), error);
}

bson_t *step_record_read(const Execution *execution, const char *step, Error *error) {
    return store_find_one(execution->repository.steps, record_id(execution, step), nullptr, error);
}

bool step_record_amend(const Execution *execution, const char *step, bson_t *fields, Error *error) {
    return repository_set_fenced(execution->repository.steps, record_id(execution, step),
                                 lease_term(execution->lease), fields, error);
}

bool step_record_set(const Execution *execution, const char *step, bson_t *fields, Error *error) {
    BSON_APPEND_DATE_TIME(fields, "ran_at", wall_clock_ms());
    return step_record_amend(execution, step, fields, error);
}

bool step_record_reset(const Execution *execution, const char *step, Error *error) {
    bson_t *filter = record_id(execution, step);
    int64_t serial = repository_fence(filter, execution->term, 0);
    g_autoptr(bson_t) starts = BCON_NEW("$ifNull", "[", "$starts", BCON_INT64(1), "]");
    g_autoptr(bson_t) kept = BCON_NEW("_id", "$_id", "starts", BCON_DOCUMENT(starts), "job", "$job", "term",
                                      BCON_INT64(execution->term), "serial", BCON_INT64(serial));
    int64_t matched =
        store_update(execution->repository.steps, filter,
                     BCON_NEW("0", "{", "$replaceWith", BCON_DOCUMENT(kept), "}"), UPDATE_MATCHING, error);
    return matched > 0 || (matched == 0 && fail_taken_over(error));
}

int64_t step_record_starts(const bson_t *record) {
    return bson_empty(record) ? 0 : MAX(value_integer(value_field(value_of_bson(record), "starts")), 1);
}

const char *step_record_name(const bson_t *record) {
    return value_text(value_at_path(value_of_bson(record), "_id.step"));
}

Connection *step_record_target(const bson_t *record, Error *error) {
    return connection_named(value_text(value_field(value_of_bson(record), "target_connection")), error);
}

bool step_records_check_formats(const Execution *execution, Error *error) {
    g_autoptr(GPtrArray) records = step_records_read(execution, error);
    for (guint index = 0; records && index < records->len; index++) {
        const bson_t *record = records->pdata[index];
        Connection *target =
            step_record_may_have_rejects(record) ? step_record_target(record, error) : nullptr;
        if (target && !repository_check_target(&execution->repository, target, error) &&
            error->kind == ERROR_USAGE) {
            return false;
        }
    }
    return records;
}

bool step_record_may_have_rejects(const bson_t *record) {
    return bson_has_field(record, has_status(record, STATUS_COMPLETED) ? "recipe" : "definition");
}

// Its term keeps other readers off it, and a late insert cannot undo the end. So it needs no fence, which
// would take the server off its fast path.
static bson_t *step_execution_id(const Execution *execution, const char *step) {
    return BCON_NEW("_id", "{", "instance", BCON_UTF8(execution->instance), "term",
                    BCON_INT64(execution->term), "step", BCON_UTF8(step), "}");
}

bool step_execution_start(const Execution *execution, const char *step, Error *error) {
    g_autoptr(bson_t) document = step_execution_id(execution, step);
    g_autoptr(bson_t) outcome = outcome_fields(STATUS_STARTED, nullptr);
    bson_concat(document, outcome);
    BCON_APPEND(document, "term", BCON_INT64(execution->term), "started_at", BCON_DATE_TIME(wall_clock_ms()));
    return store_insert(execution->repository.step_executions, BCON_NEW("0", BCON_DOCUMENT(document)), error);
}

bool step_execution_finish(const Execution *execution, const char *step, bson_t *outcome,
                           const Counts *counts, const bson_t *context, Error *error) {
    g_autoptr(bson_t) fields = outcome;
    counts_append_to(fields, counts);
    BCON_APPEND(fields, "term", BCON_INT64(execution->term), "context", BCON_DOCUMENT(context), "ended_at",
                BCON_DATE_TIME(wall_clock_ms()));
    return store_update(execution->repository.step_executions, step_execution_id(execution, step),
                        BCON_NEW("$set", BCON_DOCUMENT(fields)), UPDATE_OR_INSERT, error) >= 0;
}
