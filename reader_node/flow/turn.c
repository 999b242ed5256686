// The job's context lives in the instance's document. A step that changes it first stores a numbered copy in
// its own record, so that a crash between the two writes cannot part it from the step's progress.
#include "reader_node/flow/turn.h"

#include "reader_node/repository/step_record.h"
#include "shared/base/threads.h"

struct JobContext {
    Monitor monitor;
    bson_t *values;
    int64_t version;
    int64_t stored_version; // in the instance's document
};

JobContext *job_context_new() {
    JobContext *context = g_new(JobContext, 1);
    *context = (JobContext){.monitor = MONITOR_INIT, .values = bson_new()};
    return context;
}

void job_context_destroy(JobContext *context) {
    bson_destroy(context->values);
    g_free(context);
}

static void take_if_newer(JobContext *context, Value holder) {
    int64_t version = value_integer(value_field(holder, "context_version"));
    Value values = value_field(holder, "context");
    if (version > context->version && values.type == BSON_TYPE_DOCUMENT) {
        bson_destroy(context->values);
        context->values = value_to_bson(values);
        context->version = version;
    }
}

void job_context_restore(JobContext *context, const bson_t *instance, const GPtrArray *records) {
    take_if_newer(context, value_of_bson(instance));
    context->stored_version = context->version;
    for (guint index = 0; index < records->len; index++) {
        take_if_newer(context, value_field(value_of_bson(records->pdata[index]), "job"));
    }
}

void turn_release(Turn *turn) {
    g_clear_pointer(&turn->context, bson_destroy);
    g_clear_pointer(&turn->exit_status, g_free);
}

bson_t *turn_job_context(const Turn *turn) {
    LOCKED(&turn->job->monitor);
    return bson_copy(turn->job->values);
}

static GHashTable *fields_by_name(Value document) {
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    FOR_EACH_FIELD (field, document) {
        g_hash_table_insert(fields, (char *)field.name, g_memdup2(&field.value, sizeof field.value));
    }
    return fields;
}

static Value field_named(GHashTable *fields, const char *name) {
    const Value *value = g_hash_table_lookup(fields, name);
    return value ? *value : (Value){};
}

static bson_t *merge(Value current, Value before, Value after) {
    g_autoptr(GHashTable) old_fields = fields_by_name(before);
    g_autoptr(GHashTable) new_fields = fields_by_name(after);
    bson_t *merged = bson_new();
    FOR_EACH_FIELD (field, current) {
        Value wanted = field_named(new_fields, field.name);
        bool untouched = value_identical(field_named(old_fields, field.name), wanted);
        value_append_to(merged, field.name, untouched ? field.value : wanted);
        g_hash_table_remove(new_fields, field.name);
    }
    FOR_EACH_FIELD (field, after) {
        if (g_hash_table_contains(new_fields, field.name) &&
            !value_identical(field_named(old_fields, field.name), field.value)) {
            value_append_to(merged, field.name, field.value);
        }
    }
    return merged;
}

static bool check_size(size_t bytes, const char *name, Error *error) {
    return bytes <= MAX_CONTEXT_BYTES ||
           FAIL(error, ERROR_PERMANENT,
                "`ctx.%s` would take %zu bytes, and a context holds 1 MiB at most; keep large values in a "
                "collection",
                name, bytes);
}

static bool change_job_context(JobContext *context, Value before, Value after, Error *error) {
    if (value_identical(before, after)) {
        return true;
    }
    LOCKED(&context->monitor);
    g_autoptr(bson_t) merged = merge(value_of_bson(context->values), before, after);
    if (!check_size(merged->len, "job", error)) {
        return false;
    }
    if (!bson_equal(merged, context->values)) {
        bson_destroy(context->values);
        context->values = g_steal_pointer(&merged);
        context->version++;
    }
    return true;
}

bool turn_change(Turn *turn, Value job_before, Value job_after, Value step, Error *error) {
    if (!check_size(step.size, "step", error) ||
        !change_job_context(turn->job, job_before, job_after, error)) {
        return false;
    }
    if (!value_missing(step) && !value_identical(step, value_of_bson(turn->context))) {
        bson_t *copy = value_to_bson(step);
        bson_destroy(turn->context);
        turn->context = copy;
        turn->unsaved = true;
    }
    return true;
}

// nullptr if it is stored as it is. With the lock held.
static bson_t *unsaved_fields(const JobContext *context) {
    return context->version == context->stored_version
               ? nullptr
               : BCON_NEW("context", BCON_DOCUMENT(context->values), "context_version",
                          BCON_INT64(context->version));
}

static void append_job_context(JobContext *context, bson_t *fields) {
    LOCKED(&context->monitor);
    g_autoptr(bson_t) copy = unsaved_fields(context);
    if (copy) {
        BSON_APPEND_DOCUMENT(fields, "job", copy);
    }
}

// The lock is held throughout, so that an older one never overwrites a newer.
static bool save_job_context(const Turn *turn, Error *error) {
    LOCKED(&turn->job->monitor);
    bson_t *fields = unsaved_fields(turn->job);
    if (fields && !execution_set_instance(turn->execution, fields, error)) {
        return false;
    }
    turn->job->stored_version = turn->job->version;
    return true;
}

bool turn_save_with(Turn *turn, bson_t *fields, Error *error) {
    g_autoptr(bson_t) owned = fields;
    if (turn->unsaved) {
        BSON_APPEND_DOCUMENT(owned, "context", turn->context);
    }
    if (turn->scope.step && !bson_empty(owned)) {
        append_job_context(turn->job, owned);
        if (!step_record_set(turn->execution, turn->scope.step, g_steal_pointer(&owned), error)) {
            return false;
        }
    }
    turn->unsaved = false;
    return save_job_context(turn, error);
}

bool turn_save(Turn *turn, bool counts, Error *error) {
    bson_t *fields = bson_new();
    if (counts) {
        counts_append_to(fields, &turn->counts);
    }
    return turn_save_with(turn, fields, error);
}
