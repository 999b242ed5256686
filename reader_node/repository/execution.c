#include "reader_node/repository/execution.h"

#include "reader_node/repository/history.h"
#include "shared/base/clock.h"

constexpr size_t KEY_DIGITS = 16;

const char *status_name(Status status) {
    static const char *const NAMES[] = {"STARTED", "COMPLETED", "FAILED", "STOPPED", "ABANDONED"};
    return NAMES[status];
}

bool has_status(const bson_t *record, Status status) {
    return g_strcmp0(value_text(value_field(value_of_bson(record), "status")), status_name(status)) == 0;
}

bson_t *outcome_fields_with_exit(Status status, const char *exit_status, const char *message) {
    g_autofree char *text = message ? g_utf8_make_valid(message, -1) : nullptr;
    bson_t *fields = BCON_NEW("status", BCON_UTF8(status_name(status)));
    // The driver writes nullptr as null, which clears what an earlier run left.
    bson_append_utf8(fields, "exit_status", -1, exit_status, -1);
    bson_append_utf8(fields, "error", -1, text, -1);
    return fields;
}

bson_t *outcome_fields(Status status, const char *message) {
    return outcome_fields_with_exit(status, status == STATUS_STARTED ? nullptr : status_name(status),
                                    message);
}

bson_t *step_outcome_fields(Status status, const char *message, const Counts *counts) {
    return status == STATUS_COMPLETED && counts_skipped(counts) > 0
               ? outcome_fields_with_exit(status, "COMPLETED_WITH_SKIPS", message)
               : outcome_fields(status, message);
}

char *instance_key(const Job *job) {
    g_autoptr(bson_t) identity =
        BCON_NEW("job", BCON_UTF8(job_name(job)), "parameters", BCON_DOCUMENT(job_identity(job)));
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, bson_get_data(identity), identity->len);
    return g_strndup(digest, KEY_DIGITS);
}

// An id is the key, a dash and the generation.
static bool read_newest(Execution *execution, Error *error) {
    g_autofree char *above = g_strconcat(execution->key, ".", nullptr);
    bson_t *newest =
        store_find_one(execution->repository.instances,
                       BCON_NEW("_id", "{", "$gt", BCON_UTF8(execution->key), "$lt", BCON_UTF8(above), "}"),
                       BCON_NEW("sort", "{", "generation", BCON_INT32(-1), "}"), error);
    if (!newest) {
        return false;
    }
    bson_destroy(execution->newest);
    execution->newest = newest;
    g_free(execution->instance);
    execution->instance = g_strdup(value_text(value_field(value_of_bson(newest), "_id")));
    return true;
}

static Execution *open_execution(const Settings *settings, Error *error) {
    g_autoptr(Execution) execution = g_new(Execution, 1);
    *execution =
        (Execution){.settings = settings,
                    .owner = g_strdup_printf("the reader with pid %d on %s", getpid(), g_get_host_name())};
    return repository_open(&execution->repository, settings, error) ? g_steal_pointer(&execution) : nullptr;
}

Execution *execution_new(const Settings *settings, const Job *job, Error *error) {
    g_autoptr(Execution) execution = open_execution(settings, error);
    if (!execution) {
        return nullptr;
    }
    execution->job = job;
    execution->key = instance_key(job);
    return read_newest(execution, error) ? g_steal_pointer(&execution) : nullptr;
}

Execution *execution_visit(const Settings *settings, const char *name, Error *error) {
    g_autoptr(Execution) execution = open_execution(settings, error);
    bson_t *record = execution ? history_find(&execution->repository, name, error) : nullptr;
    if (!record) {
        return nullptr;
    }
    Value stored = value_of_bson(record);
    execution->newest = record;
    execution->key = g_strdup(value_text(value_field(stored, "key")));
    execution->instance = g_strdup(value_text(value_field(stored, "_id")));
    execution->created_at = value_integer(value_field(stored, "created_at"));
    return g_steal_pointer(&execution);
}

void execution_destroy(Execution *execution) {
    g_clear_pointer(&execution->lease, lease_destroy);
    bson_destroy(execution->newest);
    g_free(execution->key);
    g_free(execution->instance);
    g_free(execution->owner);
    g_free(execution);
}

static bool take_lease(Execution *execution, Error *error) {
    execution->lease = lease_take(execution->repository.leases, execution->key, execution->owner,
                                  execution->settings->lease_ms, error);
    return execution->lease;
}

bool execution_lock(Execution *execution, Error *error) {
    return repository_mark_format(&execution->repository, error) && take_lease(execution, error) &&
           read_newest(execution, error);
}

bool execution_lock_visited(Execution *execution, Error *error) {
    execution->term = take_lease(execution, error) ? lease_term(execution->lease) : 0;
    return execution->lease;
}

bool execution_set_instance(const Execution *execution, bson_t *fields, Error *error) {
    return repository_set_fenced(execution->repository.instances,
                                 BCON_NEW("_id", BCON_UTF8(execution->instance)),
                                 lease_term(execution->lease), fields, error);
}

static bool set_execution(const Execution *execution, bson_t *fields, Error *error) {
    bson_t *id = BCON_NEW("_id", "{", "instance", BCON_UTF8(execution->instance), "term",
                          BCON_INT64(execution->term), "}");
    return repository_set_fenced(execution->repository.executions, id, execution->term, fields, error);
}

static int64_t next_generation(const Execution *execution) {
    return value_integer(value_field(value_of_bson(execution->newest), "generation")) + 1;
}

void execution_choose_instance(Execution *execution, bool fresh) {
    execution->created_at =
        fresh ? wall_clock_ms() : value_integer(value_field(value_of_bson(execution->newest), "created_at"));
    if (fresh) {
        g_free(execution->instance);
        execution->instance = g_strdup_printf("%s-%" PRId64, execution->key, next_generation(execution));
    }
}

bool execution_start(Execution *execution, bool fresh, bson_t *flow, Error *error) {
    bson_t *instance = outcome_fields(STATUS_STARTED, nullptr);
    BSON_APPEND_ARRAY(instance, "flow", flow);
    bson_destroy(flow);
    execution_choose_instance(execution, fresh);
    if (fresh) {
        BCON_APPEND(instance, "job", BCON_UTF8(job_name(execution->job)), "key", BCON_UTF8(execution->key),
                    "generation", BCON_INT64(next_generation(execution)));
        BCON_APPEND(instance, "created_at", BCON_DATE_TIME(execution->created_at), "context", "{", "}");
    }
    BSON_APPEND_DOCUMENT(instance, "parameters", job_parameters(execution->job));
    if (!execution_set_instance(execution, instance, error)) {
        return false;
    }
    execution->term = lease_term(execution->lease);
    bson_t *fields = outcome_fields(STATUS_STARTED, nullptr);
    BCON_APPEND(fields, "reader", BCON_UTF8(execution->owner), "started_at", BCON_DATE_TIME(wall_clock_ms()));
    BSON_APPEND_DOCUMENT(fields, "parameters", job_parameters(execution->job));
    return set_execution(execution, fields, error);
}

bool execution_finish(const Execution *execution, const bson_t *outcome, const bson_t *context,
                      Error *error) {
    bson_t *fields = bson_copy(outcome);
    BCON_APPEND(fields, "context", BCON_DOCUMENT(context), "ended_at", BCON_DATE_TIME(wall_clock_ms()));
    return set_execution(execution, fields, error) &&
           execution_set_instance(execution, bson_copy(outcome), error);
}

bool execution_abandon_newest(const Execution *execution, Error *error) {
    return execution_set_instance(execution, outcome_fields(STATUS_ABANDONED, nullptr), error);
}
