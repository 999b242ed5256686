#include "reader_node/delivery/plan.h"

static GBytes *keep(Value position) {
    return g_bytes_new(position.data, position.size);
}

Span span_new(Range range) {
    return (Span){keep(range.from), keep(range.to)};
}

void span_release(Span *span) {
    g_clear_pointer(&span->from, g_bytes_unref);
    g_clear_pointer(&span->to, g_bytes_unref);
}

Range span_range(const Span *span) {
    return (Range){value_document(g_bytes_get_data(span->from, nullptr)),
                   value_document(g_bytes_get_data(span->to, nullptr))};
}

static void partition_destroy(void *pointer) {
    Partition *partition = pointer;
    g_free(partition->name);
    bson_destroy(partition->context);
    g_array_unref(partition->remaining);
    g_free(partition);
}

Plan *plan_new(const char *id) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.id = g_strdup(id),
                   .partitions = g_ptr_array_new_with_free_func(partition_destroy),
                   .recorded_tickets = g_array_new(false, false, sizeof(int64_t)),
                   .monitor = MONITOR_INIT};
    return plan;
}

void plan_destroy(Plan *plan) {
    g_free(plan->id);
    g_ptr_array_unref(plan->partitions);
    g_array_unref(plan->recorded_tickets);
    g_free(plan);
}

Partition *plan_add_partition(Plan *plan, const char *name, bson_t *context) {
    Partition *partition = g_new(Partition, 1);
    *partition = (Partition){.number = plan->partitions->len,
                             .name = g_strdup(name),
                             .context = context,
                             .remaining = g_array_new(false, false, sizeof(Span))};
    g_array_set_clear_func(partition->remaining, (GDestroyNotify)span_release);
    g_ptr_array_add(plan->partitions, partition);
    return partition;
}

void plan_add_range(Plan *plan, Partition *partition, Range range) {
    plan->unfinished += partition->remaining->len == 0;
    Span span = span_new(range);
    g_array_append_val(partition->remaining, span);
}

void plan_add_cuts(Plan *plan, const GPtrArray *cuts) {
    for (guint index = 1; index < cuts->len; index++) {
        plan_add_range(plan, plan_add_partition(plan, nullptr, bson_new()),
                       (Range){value_of_bson(cuts->pdata[index - 1]), value_of_bson(cuts->pdata[index])});
    }
}

// Tickets come in order, so the work lies in what is left after the last cut, which still has the same end.
static bool cut_out(GArray *remaining, Range done, Value range_end) {
    for (guint index = 0; index < remaining->len; index++) {
        Range range = span_range(&g_array_index(remaining, Span, index));
        if (!value_identical(range.to, range_end)) {
            continue;
        }
        if (!value_identical(done.to, range.to)) {
            Span after = span_new((Range){done.to, range.to});
            g_array_insert_val(remaining, index + 1, after);
        }
        if (!value_identical(done.from, range.from)) {
            Span before = span_new((Range){range.from, done.from});
            g_array_insert_val(remaining, index + 1, before);
        }
        g_array_remove_index(remaining, index);
        return true;
    }
    return false;
}

bool plan_record(Plan *plan, const Progress *progress) {
    LOCKED(&plan->monitor);
    if (progress->partition < 0 || progress->partition >= plan->partitions->len) {
        return false;
    }
    Partition *partition = plan->partitions->pdata[progress->partition];
    if (progress->ticket && progress->ticket <= partition->through) {
        return true;
    }
    if (!value_missing(progress->done.to)) {
        if (!cut_out(partition->remaining, progress->done, progress->range_end)) {
            return false;
        }
        plan->unfinished -= partition->remaining->len == 0;
    }
    if (progress->ticket) {
        partition->through = progress->ticket;
        partition->file_bytes = progress->file_bytes;
        g_array_append_vals(plan->recorded_tickets, &progress->ticket, !progress->goes_on);
    }
    counts_add(&partition->counts, &progress->counts);
    counts_add(&plan->counts, &progress->counts);
    partition->changed = true;
    return true;
}

// A partition joins a bundle with one range left. If it has any other number now, it has recorded its share
// or else cannot take it.
static Range bundled_range(const Plan *plan, int64_t number) {
    const Partition *partition =
        number >= 0 && number < plan->partitions->len ? plan->partitions->pdata[number] : nullptr;
    return partition && partition->remaining->len == 1
               ? span_range(&g_array_index(partition->remaining, Span, 0))
               : (Range){};
}

GArray *plan_split(Plan *plan, const Progress *progress, Value shares) {
    LOCKED(&plan->monitor);
    GArray *parts = g_array_new(false, false, sizeof(Progress));
    FOR_EACH_FIELD (share, shares) {
        int64_t number = progress->partition + parts->len;
        Range range = bundled_range(plan, number);
        Progress part = {.ticket = progress->ticket,
                         .partition = number,
                         .done = value_missing(range.to) ? progress->done : range,
                         .range_end = range.to,
                         .counts = counts_from(share.value),
                         .goes_on = true};
        g_array_append_val(parts, part);
    }
    if (parts->len == 0) {
        return g_array_append_vals(parts, progress, 1);
    }
    Progress *last = &g_array_index(parts, Progress, parts->len - 1);
    last->done.to = progress->done.to;
    last->counts.redelivered = progress->counts.redelivered;
    last->goes_on = false;
    return parts;
}

void plan_note_start(Plan *plan, int64_t number, int64_t now) {
    LOCKED(&plan->monitor);
    Partition *partition = plan->partitions->pdata[number];
    if (!partition->started_at) {
        partition->started_at = now;
        partition->just_begun = true;
    }
}

void plan_note_end(Plan *plan, int64_t number, int64_t now) {
    LOCKED(&plan->monitor);
    Partition *partition = plan->partitions->pdata[number];
    partition->ended_at = now;
    // A checkpoint may have taken its last work a moment ago.
    partition->changed = true;
}

int64_t plan_recorded_through(Plan *plan) {
    LOCKED(&plan->monitor);
    int64_t through = 0;
    for (guint index = 0; index < plan->partitions->len; index++) {
        const Partition *partition = plan->partitions->pdata[index];
        through = MAX(through, partition->through);
        if (partition->remaining->len > 0) {
            break;
        }
    }
    return through;
}

Counts plan_counts(Plan *plan) {
    LOCKED(&plan->monitor);
    return plan->counts;
}

size_t plan_unfinished(Plan *plan) {
    LOCKED(&plan->monitor);
    return plan->unfinished;
}
