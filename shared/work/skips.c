#include "shared/work/skips.h"

#include "shared/receipt/quota.h"

static void release_reject(void *pointer) {
    Reject *reject = pointer;
    g_free(reject->error);
    g_bytes_unref(reject->item);
}

Skips skips_new() {
    Skips skips = {.rejects = g_array_new(false, false, sizeof(Reject))};
    g_array_set_clear_func(skips.rejects, release_reject);
    return skips;
}

void skips_release(Skips *skips) {
    g_clear_pointer(&skips->rejects, g_array_unref);
}

void skips_clear(Skips *skips) {
    g_array_set_size(skips->rejects, 0);
    skips->bytes = 0;
}

// An item that is replayed has been counted against the limit before.
static bool is_replay(const Sink *sink) {
    return !value_missing(sink->assignment->replayed);
}

bool skips_are_allowed(const Sink *sink) {
    return sink->step->skip_limit > 0 || is_replay(sink);
}

static bool fail_at(const Sink *sink, const Reject *reject, Error *error) {
    error_set(error, ERROR_PERMANENT, nullptr, "%s", reject->error);
    // The reason for skipping a file's record starts with its place.
    if (!sink->tray->records) {
        item_blame(value_document(g_bytes_get_data(reject->item, nullptr)), error);
    }
    if (reject->phase == SKIP_IN_READ && sink->step->skip_limit == 0) {
        return FAIL(error, ERROR_PERMANENT, "%s (a `skip_limit` sets such records aside)", reject->error);
    }
    return fail_past_skip_limit(sink->step->skip_limit, error);
}

bool skips_add(Skips *skips, const Sink *sink, int64_t number, Value item, SkipPhase phase,
               const char *reason, Counts *counts, Error *error) {
    Reject reject = {number, phase, g_strdup(reason), g_bytes_new(item.data, item.size)};
    g_array_append_val(skips->rejects, reject);
    skips->bytes += item.size + strlen(reason);
    counts->read_skips += phase == SKIP_IN_READ;
    counts->process_skips += phase == SKIP_IN_PROCESS;
    counts->write_skips += phase == SKIP_IN_WRITE;
    return is_replay(sink) || counts_skipped(counts) <= sink->step->skip_limit ||
           fail_at(sink, &reject, error);
}

static int by_number(const void *left, const void *right) {
    return ((const Reject *)left)->number < ((const Reject *)right)->number ? -1 : 1;
}

static bool reserve(Skips *skips, const Sink *sink, const Counts *counts, Error *error) {
    int64_t excess = 0;
    if (!quota_reserve(sink->destination.client->connection, sink->assignment, counts_skipped(counts),
                       sink->step->skip_limit, &excess, error)) {
        return false;
    }
    GArray *rejects = skips->rejects;
    g_array_sort(rejects, by_number);
    return excess == 0 ||
           fail_at(sink, &g_array_index(rejects, Reject, rejects->len - MIN(excess, rejects->len)), error);
}

bson_t *skips_documents(const Skips *skips, const Sink *sink) {
    bson_t *documents = bson_new();
    uint32_t count = 0;
    for (guint index = 0; index < skips->rejects->len; index++) {
        g_autoptr(GPtrArray) parts = reject_documents(&g_array_index(skips->rejects, Reject, index),
                                                      sink->assignment, sink->step->name);
        for (guint part = 0; part < parts->len; part++) {
            array_push(documents, count++, bson_copy(parts->pdata[part]));
        }
    }
    return documents;
}

static bool insert_rejects(const Skips *skips, const Sink *sink, const Destination *store, Error *error) {
    g_auto(Batch) batch = batch_new("");
    g_autoptr(bson_t) documents = skips_documents(skips, sink);
    FOR_EACH_FIELD (document, value_of_bson(documents)) {
        if (!batch_add(&batch, document.value, 0, (Value){}, 0, error)) {
            return false;
        }
    }
    g_autoptr(GArray) entries = bulk_entries_of(&batch);
    return bulk_insert(store, &batch, entries, nullptr, error);
}

// A reject that is gone has been replayed by someone else.
static bool delete_replayed(const Sink *sink, const Destination *store, int64_t first, int64_t end,
                            Error *error) {
    g_autoptr(bson_t) ids = bson_new();
    int64_t number = 0;
    FOR_EACH_FIELD (id, sink->assignment->replayed) {
        if (number >= first && number < end) {
            array_push(ids, (uint32_t)(number - first), value_to_bson(id.value));
        }
        number++;
    }
    int64_t deleted = bulk_delete(store, rejects_in_one_part(ids), error);
    for (Field id = {}; deleted >= 0 && deleted < end - first && value_next_field(value_of_bson(ids), &id);) {
        int64_t parts = bulk_delete(store, reject_parts(id.value), error);
        deleted = parts < 0 ? parts : deleted + (parts > 0);
    }
    return deleted >= 0 &&
           (deleted == end - first || FAIL(error, ERROR_SUPERSEDED, "another replay has taken these items"));
}

bool skips_store(Skips *skips, const Sink *sink, const Counts *committed, const Counts *counts,
                 Error *error) {
    Client *client = sink->destination.client;
    Collection rejects = rejects_in(client->connection, sink->assignment->repository);
    Destination store = {.client = client,
                         .place = {.database = rejects.database, .collection = rejects.name}};
    if (skips->rejects->len > 0 && !is_replay(sink) && !reserve(skips, sink, counts, error)) {
        return false;
    }
    if ((is_replay(sink) && !delete_replayed(sink, &store, committed->read, counts->read, error)) ||
        (skips->rejects->len > 0 && !insert_rejects(skips, sink, &store, error))) {
        error->server_code = 0; // it is no fault of a result
        return FAIL_WITHIN(error, "cannot store the skipped items");
    }
    return true;
}
