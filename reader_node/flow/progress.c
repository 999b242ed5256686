#include "reader_node/flow/progress.h"

#include "reader_node/job/late.h"
#include "reader_node/job/step_template.h"
#include "reader_node/repository/step_record.h"

static GPtrArray *documents_new() {
    return g_ptr_array_new_with_free_func((GDestroyNotify)bson_destroy);
}

Progress *progress_read(const Execution *execution, bool resuming, Error *error) {
    GPtrArray *stored = resuming ? step_records_read(execution, error) : documents_new();
    if (!stored) {
        return nullptr;
    }
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){execution, stored, documents_new(), job_context_new()};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint number = 0; number < stored->len; number++) {
        g_hash_table_insert(by_name, (char *)step_record_name(stored->pdata[number]), stored->pdata[number]);
    }
    for (size_t index = 0; index < job_step_count(execution->job); index++) {
        const bson_t *record = g_hash_table_lookup(by_name, job_step(execution->job, index)->name);
        g_ptr_array_add(progress->records, record ? bson_copy(record) : bson_new());
    }
    if (resuming) {
        job_context_restore(progress->context, execution->newest, stored);
    }
    return progress;
}

void progress_destroy(Progress *progress) {
    g_ptr_array_unref(progress->stored);
    g_ptr_array_unref(progress->records);
    job_context_destroy(progress->context);
    g_free(progress);
}

const bson_t *progress_record(const Progress *progress, size_t index) {
    return progress->records->pdata[index];
}

Value progress_field(const Progress *progress, size_t index, const char *path) {
    return value_at_path(value_of_bson(progress_record(progress, index)), path);
}

void progress_replace(Progress *progress, size_t index, bson_t *record) {
    bson_destroy(progress->records->pdata[index]);
    progress->records->pdata[index] = record;
}

static bool is_handled(const Progress *progress, size_t index) {
    return has_status(progress_record(progress, index), STATUS_FAILED) &&
           value_integer(progress_field(progress, index, "handled"));
}

bool progress_is_settled(const Progress *progress, size_t index) {
    const FlowStep *step = job_step(progress->execution->job, index);
    if (is_handled(progress, index)) {
        return true;
    }
    bool settled = has_status(progress_record(progress, index), STATUS_COMPLETED) && !step->run_on_restart;
    for (size_t inner = index + 1; settled && inner < step->end;
         inner = job_step(progress->execution->job, inner)->end) {
        settled = bson_empty(progress_record(progress, inner)) || progress_is_settled(progress, inner);
    }
    return settled;
}

bool progress_is_void(const Progress *progress, size_t index) {
    const FlowStep *step = job_step(progress->execution->job, index);
    const bson_t *record = progress_record(progress, index);
    // A pause that is waiting keeps its approval.
    return step->run_on_restart && !bson_empty(record) && !is_handled(progress, index) &&
           (step->kind != STEP_PAUSE || has_status(record, STATUS_COMPLETED));
}

// A replay rewrites `exit_status` from the counts.
const char *progress_exit_status(const Progress *progress, size_t index) {
    const char *own = value_text(progress_field(progress, index, "own_exit_status"));
    const char *stored = own ? own : value_text(progress_field(progress, index, "exit_status"));
    return stored ? stored : "";
}

typedef struct {
    const Progress *progress;
    Value stored;
    Value job;
    Value step;
} Sources;

static Value earlier_step_value(const Progress *progress, const Placeholder *placeholder) {
    g_autofree char *name = late_step_name(placeholder);
    const char *count = late_count_name(placeholder);
    for (size_t index = 0; index < progress->records->len; index++) {
        if (g_str_equal(job_step(progress->execution->job, index)->name, name)) {
            return g_str_equal(count, "exit_status")
                       ? progress_field(progress, index, count)
                       : value_field(progress_field(progress, index, "counts"), count);
        }
    }
    return (Value){};
}

static Value value_of(const Placeholder *placeholder, [[maybe_unused]] size_t number, void *data,
                      Error *error) {
    const Sources *sources = data;
    Value value = value_field(value_field(sources->stored, placeholder->scope), placeholder->name);
    bool of_steps = g_str_equal(placeholder->scope, "steps");
    if (value_missing(value)) {
        Value context = g_str_equal(placeholder->scope, "job") ? sources->job : sources->step;
        value = of_steps ? earlier_step_value(sources->progress, placeholder)
                         : value_at_path(context, placeholder->name);
    }
    if (value_missing(value)) {
        error_set(error, ERROR_USAGE, nullptr, "`${%s.%.100s}` has no value, as %s", placeholder->scope,
                  placeholder->name,
                  of_steps ? "the flow has passed that step by; name one that always runs before this one"
                           : "no script has set it; set it before this step, or in its `before_step`");
    }
    return value;
}

bson_t *progress_bind(const Progress *progress, size_t index, Value step_context, Error *error) {
    const Job *job = progress->execution->job;
    g_autoptr(bson_t) job_context = turn_job_context(&(Turn){.job = progress->context});
    Sources sources = {progress, progress_field(progress, index, "bound"), value_of_bson(job_context),
                       step_context};
    g_autoptr(bson_t) values = late_values(job_step(job, index)->template->late, value_of, &sources, error);
    return values && job_settle_step(job, index, value_of_bson(values), error) ? g_steal_pointer(&values)
                                                                               : nullptr;
}
