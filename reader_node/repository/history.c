#include "reader_node/repository/history.h"

#include "reader_node/repository/execution.h"

constexpr int32_t LISTED_INSTANCES = 20;

int64_t history_live_term(const Repository *repository, const bson_t *instance, Error *error) {
    const char *key = value_text(value_field(value_of_bson(instance), "key"));
    return has_status(instance, STATUS_STARTED) ? lease_live_term(repository->leases, key, error) : 0;
}

const char *history_status(const bson_t *record, int64_t live_term) {
    Value stored = value_of_bson(record);
    if (has_status(record, STATUS_STARTED)) {
        return value_integer(value_field(stored, "term")) == live_term ? "RUNNING" : "INTERRUPTED";
    }
    return value_text(value_field(stored, "status"));
}

static void copy_record(bson_t *view, const bson_t *record, int64_t live_term, const char *const *names) {
    Value stored = value_of_bson(record);
    bson_append_utf8(view, "status", -1, history_status(record, live_term), -1);
    for (; *names; names++) {
        value_append_to(view, *names, value_field(stored, *names));
    }
}

static GPtrArray *records_of(Collection collection, const char *field, const char *value, const char *order,
                             Error *error) {
    return store_find(collection, filter_id_prefix(field, value),
                      BCON_NEW("sort", "{", order, BCON_INT32(1), "}"), error);
}

static bool add_partitions(bson_t *view, const Repository *repository, const bson_t *step, Error *error) {
    const char *plan = value_text(value_at_path(value_of_bson(step), "plans.read.id"));
    g_autoptr(GPtrArray) records = records_of(repository->partitions, "plan", plan ? plan : "", "_id", error);
    g_autoptr(bson_t) partitions = bson_new();
    for (guint index = 0; records && index < records->len; index++) {
        bson_t *partition = bson_new();
        bson_copy_to_excluding_noinit(records->pdata[index], partition, "_id", "term", "through", nullptr);
        array_push(partitions, index, partition);
    }
    BSON_APPEND_ARRAY(view, "partitions", partitions);
    return records;
}

bool history_step_is_paused(Value step) {
    return g_strcmp0(value_text(value_field(step, "status")), status_name(STATUS_STOPPED)) == 0 &&
           g_strcmp0(value_text(value_field(step, "exit_status")), "PAUSED") == 0;
}

static bson_t *step_view(const bson_t *record, int64_t live_term) {
    bson_t *view = bson_new();
    value_append_to(view, "step", value_at_path(value_of_bson(record), "_id.step"));
    copy_record(view, record, live_term,
                (const char *[]){"exit_status", "error", "counts", "context", "prompt", "approved",
                                 "started_at", "ended_at", nullptr});
    return view;
}

static bool add_steps(bson_t *view, const Repository *repository, const char *id, int64_t live_term,
                      bool in_full, Error *error) {
    g_autoptr(GPtrArray) records = records_of(repository->steps, "instance", id, "ran_at", error);
    g_autoptr(bson_t) steps = bson_new();
    for (guint index = 0; records && index < records->len; index++) {
        g_autoptr(bson_t) step = step_view(records->pdata[index], live_term);
        if (in_full && !add_partitions(step, repository, records->pdata[index], error)) {
            return false;
        }
        array_push(steps, index, g_steal_pointer(&step));
    }
    BSON_APPEND_ARRAY(view, "steps", steps);
    return records;
}

static bson_t *execution_view(const bson_t *record, guint number, const GPtrArray *step_records,
                              int64_t live_term) {
    bson_t *view = BCON_NEW("number", BCON_INT64(number));
    copy_record(view, record, live_term,
                (const char *[]){"exit_status", "error", "reader", "parameters", "context", "started_at",
                                 "ended_at", nullptr});
    g_autoptr(bson_t) steps = bson_new();
    for (guint index = 0, count = 0; index < step_records->len; index++) {
        if (value_identical(value_field(value_of_bson(step_records->pdata[index]), "term"),
                            value_field(value_of_bson(record), "term"))) {
            array_push(steps, count++, step_view(step_records->pdata[index], live_term));
        }
    }
    BSON_APPEND_ARRAY(view, "steps", steps);
    return view;
}

static bool add_executions(bson_t *view, const Repository *repository, const char *id, int64_t live_term,
                           Error *error) {
    g_autoptr(GPtrArray) records = records_of(repository->executions, "instance", id, "_id", error);
    g_autoptr(GPtrArray) steps =
        records ? records_of(repository->step_executions, "instance", id, "started_at", error) : nullptr;
    g_autoptr(bson_t) executions = bson_new();
    for (guint index = 0; steps && index < records->len; index++) {
        array_push(executions, index, execution_view(records->pdata[index], index + 1, steps, live_term));
    }
    BSON_APPEND_ARRAY(view, "executions", executions);
    return steps;
}

static bson_t *instance_view(const Repository *repository, const bson_t *record, bool in_full, Error *error) {
    const char *id = value_text(value_field(value_of_bson(record), "_id"));
    int64_t live_term = history_live_term(repository, record, error);
    g_autoptr(bson_t) view = BCON_NEW("instance", BCON_UTF8(id));
    copy_record(view, record, live_term,
                (const char *[]){"job", "exit_status", "error", "parameters", "context", "created_at",
                                 "updated_at", nullptr});
    bool read = live_term >= 0 && add_steps(view, repository, id, live_term, in_full, error) &&
                (!in_full || add_executions(view, repository, id, live_term, error));
    return read ? g_steal_pointer(&view) : nullptr;
}

static bson_t *newest_first() {
    return BCON_NEW("sort", "{", "created_at", BCON_INT32(-1), "generation", BCON_INT32(-1), "}");
}

bson_t *history_list(const Repository *repository, Error *error) {
    const char *started = status_name(STATUS_STARTED);
    bson_t *options = newest_first();
    BSON_APPEND_INT32(options, "limit", LISTED_INSTANCES);
    g_autoptr(GPtrArray) ended = store_find(
        repository->instances, BCON_NEW("status", "{", "$ne", BCON_UTF8(started), "}"), options, error);
    g_autoptr(GPtrArray) records =
        ended
            ? store_find(repository->instances, BCON_NEW("status", BCON_UTF8(started)), newest_first(), error)
            : nullptr;
    if (!records) {
        return nullptr;
    }
    g_ptr_array_extend_and_steal(records, g_steal_pointer(&ended));
    g_autoptr(bson_t) views = bson_new();
    for (guint index = 0; index < records->len; index++) {
        bson_t *view = instance_view(repository, records->pdata[index], false, error);
        if (!view) {
            return nullptr;
        }
        array_push(views, index, view);
    }
    return g_steal_pointer(&views);
}

bson_t *history_find(const Repository *repository, const char *name, Error *error) {
    g_autofree char *text = g_utf8_make_valid(name, -1);
    bson_t *filter =
        BCON_NEW("$or", "[", "{", "_id", BCON_UTF8(text), "}", "{", "job", BCON_UTF8(text), "}", "]");
    g_autoptr(bson_t) record = store_find_one(repository->instances, filter, newest_first(), error);
    if (record && bson_empty(record)) {
        error_set(error, ERROR_USAGE, nullptr,
                  "the repository `%s` has no instance or job `%s`; `chunkline status` lists them",
                  repository->instances.database, text);
        return nullptr;
    }
    return g_steal_pointer(&record);
}

bson_t *history_of(const Repository *repository, const char *name, Error *error) {
    g_autoptr(bson_t) record = history_find(repository, name, error);
    return record ? instance_view(repository, record, true, error) : nullptr;
}
