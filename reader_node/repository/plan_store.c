#include "reader_node/repository/plan_store.h"

constexpr uint32_t PARTITIONS_PER_COMMAND = 1000;

static bson_t *partition_id(const Plan *plan, const Partition *partition) {
    return BCON_NEW("_id", "{", "plan", BCON_UTF8(plan->id), "number", BCON_INT64(partition->number), "}");
}

static void append_checkpoint(bson_t *document, const Partition *partition, int64_t term) {
    g_autoptr(bson_t) remaining = bson_new();
    for (guint index = 0; index < partition->remaining->len; index++) {
        bson_t *range = bson_new();
        range_append_to(range, span_range(&g_array_index(partition->remaining, Span, index)));
        array_push(remaining, index, range);
    }
    BCON_APPEND(document, "status",
                BCON_UTF8(status_name(partition->remaining->len ? STATUS_STARTED : STATUS_COMPLETED)));
    BCON_APPEND(document, "remaining", BCON_ARRAY(remaining), "through", BCON_INT64(partition->through),
                "term", BCON_INT64(term));
    if (partition->file_bytes > 0) {
        BSON_APPEND_INT64(document, "file_bytes", partition->file_bytes);
    }
    if (partition->started_at) {
        BSON_APPEND_DATE_TIME(document, "started_at", partition->started_at);
    }
    if (partition->ended_at) {
        BSON_APPEND_DATE_TIME(document, "ended_at", partition->ended_at);
    }
    counts_append_to(document, &partition->counts);
}

bool plan_store_insert(const Execution *execution, Plan *plan, Error *error) {
    for (guint first = 0; first < plan->partitions->len; first += PARTITIONS_PER_COMMAND) {
        bson_t *documents = bson_new();
        for (guint index = 0; index < PARTITIONS_PER_COMMAND && first + index < plan->partitions->len;
             index++) {
            const Partition *partition = plan->partitions->pdata[first + index];
            bson_t *document = partition_id(plan, partition);
            bson_append_utf8(document, "name", -1, partition->name, -1);
            BSON_APPEND_DOCUMENT(document, "context", partition->context);
            if (partition->joins_next) {
                BSON_APPEND_BOOL(document, "joins_next", true);
            }
            append_checkpoint(document, partition, execution->term);
            array_push(documents, index, document);
        }
        if (!store_insert(execution->repository.partitions, documents, error)) {
            return false;
        }
    }
    return true;
}

GPtrArray *plan_store_read(const Execution *execution, const char *id, Error *error) {
    return store_find(execution->repository.partitions, filter_id_prefix("plan", id),
                      BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}"), error);
}

bool plan_store_update_context(const Execution *execution, const Plan *plan, const Partition *partition,
                               Error *error) {
    return repository_set_fenced(execution->repository.partitions, partition_id(plan, partition),
                                 execution->term, BCON_NEW("context", BCON_DOCUMENT(partition->context)),
                                 error);
}

Plan *plan_store_take_over(const Execution *execution, const char *id, Error *error) {
    Collection partitions = execution->repository.partitions;
    if (store_update(partitions, filter_id_prefix("plan", id),
                     BCON_NEW("$max", "{", "term", BCON_INT64(execution->term), "}"), UPDATE_MATCHING,
                     error) < 0) {
        return nullptr;
    }
    g_autoptr(GPtrArray) documents = plan_store_read(execution, id, error);
    if (!documents) {
        return nullptr;
    }
    g_autoptr(Plan) plan = plan_new(id);
    for (guint index = 0; index < documents->len; index++) {
        Value stored = value_of_bson(documents->pdata[index]);
        if (value_integer(value_field(stored, "term")) != execution->term) {
            fail_taken_over(error);
            return nullptr;
        }
        Partition *partition = plan_add_partition(plan, value_text(value_field(stored, "name")),
                                                  value_to_bson(value_field(stored, "context")));
        partition->counts = counts_from(value_field(stored, "counts"));
        counts_add(&plan->counts, &partition->counts);
        partition->file_bytes = value_integer(value_field(stored, "file_bytes"));
        partition->started_at = value_integer(value_field(stored, "started_at"));
        partition->ended_at = value_integer(value_field(stored, "ended_at"));
        partition->joins_next = value_integer(value_field(stored, "joins_next"));
        partition->through = value_integer(value_field(stored, "through"));
        FOR_EACH_FIELD (range, value_field(stored, "remaining")) {
            plan_add_range(plan, partition, range_from(range.value));
        }
    }
    return g_steal_pointer(&plan);
}

static bool has_changes(const Plan *plan) {
    for (guint index = 0; index < plan->partitions->len; index++) {
        if (((const Partition *)plan->partitions->pdata[index])->changed) {
            return true;
        }
    }
    return false;
}

// An array of update statements. Only once it has them all does it take the tickets that they cover.
static bson_t *take_changes(Plan *plan, int64_t term, uint32_t *count, GArray **tickets) {
    LOCKED(&plan->monitor);
    bson_t *statements = bson_new();
    bool is_due = has_changes(plan);
    for (guint index = 0; is_due && index < plan->partitions->len; index++) {
        Partition *partition = plan->partitions->pdata[index];
        if (!partition->changed && !partition->just_begun) {
            continue;
        }
        if (*count == PARTITIONS_PER_COMMAND) {
            return statements;
        }
        partition->changed = partition->just_begun = false;
        g_autoptr(bson_t) filter = partition_id(plan, partition);
        // A write that was given up on may still arrive, after a later one.
        BCON_APPEND(filter, "term", BCON_INT64(term), "through", "{", "$lte", BCON_INT64(partition->through),
                    "}");
        g_autoptr(bson_t) fields = bson_new();
        append_checkpoint(fields, partition, term);
        array_push(statements, (*count)++,
                   BCON_NEW("q", BCON_DOCUMENT(filter), "u", "{", "$set", BCON_DOCUMENT(fields), "}"));
    }
    *tickets = g_array_copy(plan->recorded_tickets);
    g_array_set_size(plan->recorded_tickets, 0);
    return statements;
}

static GArray *store_changes(const Execution *execution, Plan *plan, Precondition precondition,
                             Error *error) {
    Collection partitions = execution->repository.partitions;
    g_autoptr(GArray) tickets = nullptr;
    while (!tickets) {
        uint32_t count = 0;
        g_autoptr(bson_t) statements = take_changes(plan, execution->term, &count, &tickets);
        if (count == 0) {
            break;
        }
        if (!precondition.meet(precondition.context, error)) {
            return nullptr;
        }
        g_autoptr(bson_t) reply = store_write(
            partitions, BCON_NEW("update", BCON_UTF8(partitions.name), "updates", BCON_ARRAY(statements)),
            error);
        if (!reply) {
            return nullptr;
        }
        if (value_integer(value_field(value_of_bson(reply), "n")) != count) {
            fail_taken_over(error);
            return nullptr;
        }
    }
    return g_steal_pointer(&tickets);
}

GArray *plan_store_checkpoint(const Execution *execution, Plan *plan, Precondition precondition,
                              Error *error) {
    GArray *tickets = store_changes(execution, plan, precondition, error);
    // Else the next checkpoint would leave out what this one failed to store, and free its receipts.
    LOCKED(&plan->monitor);
    for (guint index = 0; !tickets && index < plan->partitions->len; index++) {
        ((Partition *)plan->partitions->pdata[index])->changed = true;
    }
    return tickets;
}

bool plan_store_delete(const Execution *execution, const char *id, Error *error) {
    bson_t *filter = filter_id_prefix("plan", id);
    BCON_APPEND(filter, "term", "{", "$lte", BCON_INT64(lease_term(execution->lease)), "}");
    return store_delete(execution->repository.partitions, filter, error);
}
