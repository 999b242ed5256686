#include "reader_node/output/export.h"

#include "shared/file/encoder.h"
#include "shared/receipt/reject.h"

char *export_tag(const Execution *execution, const char *step) {
    return g_strjoin("/", execution->settings->repository, execution->instance, step, nullptr);
}

bool export_open(StepRun *run, const Plan *plan, Error *error) {
    int64_t kept = 0;
    for (guint number = 0; number < plan->partitions->len; number++) {
        kept = MAX(kept, ((const Partition *)plan->partitions->pdata[number])->file_bytes);
    }
    g_autofree char *tag = export_tag(run->execution, run->scope.step);
    run->output = output_file_open(run->survey->output_path, tag, kept, error);
    // A reader that was frozen until now has just taken the file from its successor, and must go no further.
    if (!run->output || !lease_confirm(run->execution->lease, error)) {
        return false;
    }
    g_autoptr(Encoder) encoder = encoder_new(&run->step->output);
    g_autoptr(GBytes) opening = encoder_opening(encoder);
    return kept > 0 || output_file_append(run->output, opening, error);
}

static Collection rejects_of(const StepRun *run) {
    return rejects_in(run->survey->target.collection.connection, run->execution->settings->repository);
}

// `excess` of the piece's last rejects are past the limit.
static bool fail_at_first_excess(const StepRun *run, Value rejects, int64_t excess, Error *error) {
    g_autoptr(GArray) heads = g_array_new(false, false, sizeof(Value));
    FOR_EACH_FIELD (part, rejects) {
        g_array_append_vals(heads, &part.value, !value_missing(value_field(part.value, "error")));
    }
    Value head = heads->len ? g_array_index(heads, Value, heads->len - MIN(excess, heads->len)) : (Value){};
    error_set(error, ERROR_PERMANENT, nullptr, "%s", value_text(value_field(head, "error")));
    if (!step_reads_files(run->step)) {
        item_blame(reject_item_start(head), error);
    }
    return fail_past_skip_limit(run->step->skip_limit, error);
}

static bool store_rejects(const StepRun *run, Value rejects, Error *error) {
    constexpr size_t COMMAND_BYTES = 8 << 20;
    g_autoptr(bson_t) documents = bson_new();
    uint32_t count = 0;
    Field part = {};
    for (bool more = value_next_field(rejects, &part); more;) {
        array_push(documents, count++, value_to_bson(part.value));
        more = value_next_field(rejects, &part);
        if (!more || documents->len > COMMAND_BYTES) {
            if (!store_insert(rejects_of(run), g_steal_pointer(&documents), error)) {
                return false;
            }
            documents = bson_new();
            count = 0;
        }
    }
    return true;
}

// If the lease is still ours afterwards, any reader that takes over will find them. Else it may have looked
// already, and they are taken back.
static bool confirm_rejects(const StepRun *run, Value rejects, Error *error) {
    if (lease_confirm(run->execution->lease, error)) {
        return true;
    }
    if (error->kind == ERROR_SUPERSEDED) {
        g_autoptr(bson_t) ids = bson_new();
        FOR_EACH_FIELD (part, rejects) {
            value_append_to(ids, part.name, value_field(part.value, "_id"));
        }
        store_delete(rejects_of(run), BCON_NEW("_id", "{", "$in", BCON_ARRAY(ids), "}"), &(Error){});
    }
    return false;
}

bool export_take(StepRun *run, Plan *plan, const Report *report, GBytes *piece, Error *error) {
    Counts counts = plan_counts(plan);
    int64_t excess = counts_skipped(&run->before_phase) + counts_skipped(&counts) +
                     counts_skipped(&report->counts) - run->step->skip_limit;
    if (excess > 0 && !value_empty(report->rejects)) {
        return fail_at_first_excess(run, report->rejects, excess, error);
    }
    return (value_empty(report->rejects) ||
            (store_rejects(run, report->rejects, error) && confirm_rejects(run, report->rejects, error))) &&
           (!piece || output_file_append(run->output, piece, error));
}

bool export_sync(const StepRun *run, Error *error) {
    return output_file_sync(run->output, error);
}

bool export_drop_later_rejects(const StepRun *run, const Plan *plan, bool spares_own, Error *error) {
    int64_t through = 0;
    for (guint number = 0; number < plan->partitions->len; number++) {
        through = MAX(through, ((const Partition *)plan->partitions->pdata[number])->through);
    }
    bson_t *filter = rejects_of_step(run->scope.instance, run->scope.step);
    BCON_APPEND(filter, "_id.duty", BCON_INT32(plan->duty), "_id.ticket", "{", "$gt", BCON_INT64(through),
                "$lt", BCON_INT64(ticket_of(run->execution->term + (spares_own ? 0 : 1), 0)), "}");
    return store_delete(rejects_of(run), filter, error);
}
