#include "shared/work/unit.h"

#include "shared/mongo/retry.h"
#include "shared/node/log.h"
#include "shared/pipeline/pipeline.h"
#include "shared/source/scan.h"
#include "shared/work/sink.h"
#include "shared/work/trail.h"

// More than any chunk of several items holds, so only results that outgrow their items commit in parts.
constexpr size_t COMMIT_BYTES = 5 << 20;

typedef struct {
    const Message *work;
    UnitWatch *watch;
    Assignment assignment;
    StepDefinition *step;
    Pipeline *pipeline;
    Connection *target;
    Retry retry;
    Counts committed;
    int64_t rollbacks; // that the receipt does not have yet
} Unit;

// One try, from the claim on.
typedef struct {
    Unit *unit;
    Client client;
    Claim claim;
    Trail trail;
    Batch batch;
    Counts counts; // with the batch's items
    Value item_id;
    uint32_t results; // of this item
} Pass;

static void unit_release(Unit *unit) {
    g_clear_pointer(&unit->pipeline, pipeline_destroy);
    g_clear_pointer(&unit->step, step_definition_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_release)

static void pass_release(Pass *pass) {
    batch_release(&pass->batch);
    claim_release(&pass->claim);
    client_close(&pass->client);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_release)

// The receipt comes first: it is the lock that lets the next holder evict this transaction.
static bool write_in_transaction(Pass *pass, const Sink *sink, Value reached, bool done, Error *error) {
    int64_t unchanged = 0;
    if (!client_begin(&pass->client, error) ||
        !claim_advance(&pass->claim, reached, done, &pass->counts, error) ||
        !sink_write(sink, &pass->batch, &unchanged, error)) {
        return false;
    }
    pass->counts.written -= unchanged;
    pass->counts.unchanged += unchanged;
    return (unchanged == 0 || claim_advance(&pass->claim, reached, done, &pass->counts, error)) &&
           client_commit(&pass->client, error);
}

static bool write_by_key(Pass *pass, const Sink *sink, Value reached, bool done, Error *error) {
    return sink_write(sink, &pass->batch, &pass->counts.unchanged, error) &&
           claim_advance(&pass->claim, reached, done, &pass->counts, error);
}

static bool commit(Pass *pass, Value reached, bool done, Error *error) {
    Unit *unit = pass->unit;
    const Assignment *assignment = &unit->assignment;
    Sink sink = {
        {&pass->client, unit->step->target.database, assignment->destination, assignment->destination_uuid},
        unit->step,
        assignment};
    counts_add(
        &pass->counts,
        &(Counts){.written = (int64_t)batch_count(&pass->batch), .commits = 1, .rollbacks = unit->rollbacks});
    if (!trail_before_write(&pass->trail, error) ||
        !(assignment->path == PATH_BY_KEY ? write_by_key : write_in_transaction)(pass, &sink, reached, done,
                                                                                 error)) {
        unit->rollbacks++;
        return false;
    }
    unit->committed = pass->counts;
    unit->rollbacks = 0;
    unit->retry = retry_with_limit(unit->step->retry_limit);
    batch_clear(&pass->batch);
    return true;
}

static bool take_result(void *context, Value result, Error *error) {
    Pass *pass = context;
    return batch_add(&pass->batch, result, pass->item_id, pass->results++, error);
}

static void pulse(UnitWatch *watch) {
    atomic_store_explicit(&watch->pulse, atomic_load_explicit(&watch->pulse, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static bool process_item(Pass *pass, Value item, Error *error) {
    if (pass->batch.results.size >= COMMIT_BYTES) {
        g_autoptr(bson_t) reached = scan_position_of(item);
        if (!commit(pass, value_of_bson(reached), false, error)) {
            return false;
        }
    }
    pass->item_id = value_field(item, "_id");
    pass->results = 0;
    bool processed = trail_before_item(&pass->trail, pass->counts.read, error);
    pulse(pass->unit->watch);
    processed = processed && pipeline_apply(pass->unit->pipeline, item, take_result, pass, error);
    pulse(pass->unit->watch);
    if (!processed && error->kind == ERROR_ITEM) {
        item_blame(pass->item_id, error);
    }
    pass->counts.read++;
    pass->counts.filtered += pass->results == 0;
    return processed;
}

// A ticket's items are the same on every attempt, so the count tells which of them are committed.
static bool process_chunk(Pass *pass, GBytes *items, Error *error) {
    size_t size = 0;
    const uint8_t *data = items ? g_bytes_get_data(items, &size) : nullptr;
    int64_t number = 0;
    for (size_t offset = 0; data && offset < size; offset += read_uint32(data + offset)) {
        if (size - offset < 5 || read_uint32(data + offset) < 5 ||
            read_uint32(data + offset) > size - offset) {
            return FAIL(error, ERROR_PERMANENT, "the chunk is damaged at byte %zu", offset);
        }
        if (number++ >= pass->claim.receipt.counts.read &&
            !process_item(pass, value_document(data + offset), error)) {
            return false;
        }
    }
    return true;
}

static bool try_unit(Unit *unit, bool contested, Error *error) {
    const Assignment *assignment = &unit->assignment;
    g_auto(Pass) pass = {
        .unit = unit, .client = client_open(unit->target), .batch = batch_new(assignment->id_seed)};
    if (!client_start_session(&pass.client, error) ||
        !claim_take(&pass.claim, &pass.client, assignment, (int64_t)unit->work->header.attempt, contested,
                    error)) {
        return false;
    }
    unit->committed = pass.counts = pass.claim.receipt.counts;
    pass.trail = trail_new(&pass.claim, assignment->losses);
    return pass.claim.receipt.done || (process_chunk(&pass, unit->work->items, error) &&
                                       commit(&pass, assignment->range.to, true, error));
}

static bool complete(Unit *unit, Error *error) {
    bool decoded = assignment_decode(unit->work->body, &unit->assignment, error);
    unit->step = decoded ? step_definition_new(unit->assignment.step, error) : nullptr;
    unit->pipeline = unit->step ? pipeline_new(unit->step->process, error) : nullptr;
    unit->target = unit->pipeline ? connection_named(unit->step->target.connection, error) : nullptr;
    if (!unit->target) {
        return FAIL_WITHIN(error, "the worker on %s", g_get_host_name());
    }
    unit->retry = retry_with_limit(unit->step->retry_limit);
    bool contested = unit->work->header.attempt > 1;
    while (!try_unit(unit, contested, error)) {
        if (!retry_after(&unit->retry, unit->target, error)) {
            return false;
        }
        contested = true;
    }
    return true;
}

Message unit_run(const Message *work, UnitWatch *watch) {
    g_auto(Unit) unit = {.work = work, .watch = watch};
    Error error = {};
    bool done = complete(&unit, &error);
    const Assignment *assignment = &unit.assignment;
    LogScope scope = {assignment->job, assignment->instance, unit.step ? unit.step->name : nullptr,
                      assignment->partition_name, ticket_unit(assignment->ticket)};
    Report report = {.counts = unit.committed};
    if (done) {
        LOG_DEBUG_EVENT("chunk.committed", &scope, counts_to_bson(&unit.committed),
                        "committed %" PRId64 " items", unit.committed.read);
    } else {
        // A worker that wakes late finds that the staging collection has been published.
        bool dropped =
            error.kind == ERROR_SUPERSEDED ||
            (assignment->path == PATH_BY_KEY && error.server_code == SERVER_COLLECTION_UUID_MISMATCH);
        log_event(dropped ? LOG_LEVEL_WARN : LOG_LEVEL_ERROR, dropped ? "chunk.dropped" : "chunk.failed",
                  &scope, nullptr, "%s", error.message);
        report = (Report){error.message, {.rollbacks = unit.rollbacks}};
    }
    return (Message){.header = header_about(&work->header, MESSAGE_RESULT), .body = report_encode(&report)};
}
