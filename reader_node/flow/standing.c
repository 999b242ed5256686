#include "reader_node/flow/standing.h"

#include "reader_node/job/late.h"
#include "reader_node/job/step_template.h"
#include "reader_node/repository/step_record.h"

Standing *standing_read(const Execution *execution, bool resuming, Error *error) {
    GPtrArray *stored = resuming ? step_records_read(execution, error) : document_list_new();
    if (!stored) {
        return nullptr;
    }
    Standing *standing = g_new(Standing, 1);
    *standing = (Standing){execution, stored, document_list_new(), job_context_new()};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint number = 0; number < stored->len; number++) {
        g_hash_table_insert(by_name, (char *)step_record_name(stored->pdata[number]), stored->pdata[number]);
    }
    for (size_t index = 0; index < job_step_count(execution->job); index++) {
        const bson_t *record = g_hash_table_lookup(by_name, job_step(execution->job, index)->name);
        g_ptr_array_add(standing->records, record ? bson_copy(record) : bson_new());
    }
    if (resuming) {
        job_context_restore(standing->context, execution->newest, stored);
    }
    return standing;
}

void standing_destroy(Standing *standing) {
    g_ptr_array_unref(standing->stored);
    g_ptr_array_unref(standing->records);
    job_context_destroy(standing->context);
    g_free(standing);
}

const bson_t *standing_record(const Standing *standing, size_t index) {
    return standing->records->pdata[index];
}

Value standing_field(const Standing *standing, size_t index, const char *path) {
    return value_at_path(value_of_bson(standing_record(standing, index)), path);
}

void standing_replace(Standing *standing, size_t index, bson_t *record) {
    bson_destroy(standing->records->pdata[index]);
    standing->records->pdata[index] = record;
}

static bool is_handled(const Standing *standing, size_t index) {
    return has_status(standing_record(standing, index), STATUS_FAILED) &&
           value_integer(standing_field(standing, index, "handled"));
}

bool standing_is_settled(const Standing *standing, size_t index) {
    const FlowStep *step = job_step(standing->execution->job, index);
    if (is_handled(standing, index)) {
        return true;
    }
    bool settled = has_status(standing_record(standing, index), STATUS_COMPLETED) && !step->run_on_restart;
    for (size_t inner = index + 1; settled && inner < step->end;
         inner = job_step(standing->execution->job, inner)->end) {
        settled = bson_empty(standing_record(standing, inner)) || standing_is_settled(standing, inner);
    }
    return settled;
}

bool standing_is_void(const Standing *standing, size_t index) {
    const FlowStep *step = job_step(standing->execution->job, index);
    const bson_t *record = standing_record(standing, index);
    // A pause that is waiting keeps its approval.
    bool afresh = step->run_on_restart || value_integer(standing_field(standing, index, "untouched"));
    return afresh && !bson_empty(record) && !is_handled(standing, index) &&
           (step->kind != STEP_PAUSE || has_status(record, STATUS_COMPLETED));
}

// A replay rewrites `exit_status` from the counts.
const char *standing_exit_status(const Standing *standing, size_t index) {
    const char *own = value_text(standing_field(standing, index, "own_exit_status"));
    const char *stored = own ? own : value_text(standing_field(standing, index, "exit_status"));
    return stored ? stored : "";
}

typedef struct {
    const Standing *standing;
    Value stored;
    Value job;
    Value step;
} Sources;

static Value earlier_step_value(const Standing *standing, const Placeholder *placeholder) {
    g_autofree char *name = late_step_name(placeholder);
    const char *count = late_count_name(placeholder);
    for (size_t index = 0; index < standing->records->len; index++) {
        if (g_str_equal(job_step(standing->execution->job, index)->name, name)) {
            return g_str_equal(count, "exit_status")
                       ? standing_field(standing, index, count)
                       : value_field(standing_field(standing, index, "counts"), count);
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
        value = of_steps ? earlier_step_value(sources->standing, placeholder)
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

bson_t *standing_bind(const Standing *standing, size_t index, Value step_context, Error *error) {
    const Job *job = standing->execution->job;
    g_autoptr(bson_t) job_context = turn_job_context(&(Turn){.job = standing->context});
    Sources sources = {standing, standing_field(standing, index, "bound"), value_of_bson(job_context),
                       step_context};
    g_autoptr(bson_t) values = late_values(job_step(job, index)->template->late, value_of, &sources, error);
    return values && job_settle_step(job, index, value_of_bson(values), error) ? g_steal_pointer(&values)
                                                                               : nullptr;
}
