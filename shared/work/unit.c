#include "shared/work/unit.h"

#include "shared/mongo/retry.h"
#include "shared/node/log.h"
#include "shared/source/position.h"
#include "shared/source/scan.h"
#include "shared/work/duty.h"
#include "shared/work/trail.h"

typedef struct {
    const Message *work;
    UnitWatch *watch;
    Assignment assignment;
    StepDefinition *step;
    Pipeline *pipeline;
    const DutyMethods *duty;
    Connection *target;
    Retry retry;
    Counts committed;
    int64_t rollbacks; // that the receipt does not have yet
    bool given_back;
} Unit;

// One try, from the claim on.
typedef struct {
    Unit *unit;
    Client client;
    Claim claim;
    Trail trail;
    Workbench bench;
    Buffer start; // holds the bench's
} Pass;

static void unit_release(Unit *unit) {
    g_clear_pointer(&unit->pipeline, pipeline_destroy);
    g_clear_pointer(&unit->step, step_definition_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_release)

static void pass_release(Pass *pass) {
    workbench_release(&pass->bench);
    buffer_release(&pass->start);
    claim_release(&pass->claim);
    client_close(&pass->client);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_release)

// The receipt comes first: it is the lock that lets the next holder evict this transaction.
static bool write_in_transaction(Pass *pass, const Sink *sink, Value reached, bool done, Error *error) {
    Counts *counts = &pass->bench.counts;
    int64_t unchanged = 0;
    if (!client_begin(&pass->client, error) || !claim_advance(&pass->claim, reached, done, counts, error) ||
        !pass->unit->duty->write(sink, &pass->bench.batch, &unchanged, error)) {
        return false;
    }
    counts->written -= unchanged;
    counts->unchanged += unchanged;
    return (unchanged == 0 || claim_advance(&pass->claim, reached, done, counts, error)) &&
           client_commit(&pass->client, error);
}

static bool write_by_key(Pass *pass, const Sink *sink, Value reached, bool done, Error *error) {
    Workbench *bench = &pass->bench;
    return pass->unit->duty->write(sink, &bench->batch, &bench->counts.unchanged, error) &&
           claim_advance(&pass->claim, reached, done, &bench->counts, error);
}

static void start_from(Pass *pass, Value position) {
    Workbench *bench = &pass->bench;
    pass->unit->committed = bench->counts;
    pass->unit->watch->committed_items = bench->counts.read;
    bench->start = buffer_hold(&pass->start, position);
    bench->in_hand = 0;
    batch_clear(&bench->batch);
}

static bool commit(Pass *pass, Value reached, bool done, Error *error) {
    Unit *unit = pass->unit;
    const Assignment *assignment = &unit->assignment;
    Sink sink = {{&pass->client, assignment->destination}, unit->step, assignment};
    counts_add(&pass->bench.counts, &(Counts){.commits = 1, .rollbacks = unit->rollbacks});
    // The last item's `_id` may have gone with its cursor's batch.
    pass->bench.item_id = (Value){};
    if (!trail_before_write(&pass->trail, error) || !unit->duty->seal(&pass->bench, error) ||
        !(assignment->path == PATH_BY_KEY ? write_by_key : write_in_transaction)(pass, &sink, reached, done,
                                                                                 error)) {
        unit->rollbacks++;
        return false;
    }
    unit->rollbacks = 0;
    unit->retry = retry_with_limit(unit->step->retry_limit);
    start_from(pass, reached);
    return true;
}

static void pulse(UnitWatch *watch) {
    atomic_store_explicit(&watch->pulse, atomic_load_explicit(&watch->pulse, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static bool process_item(Pass *pass, Value item, Error *error) {
    Workbench *bench = &pass->bench;
    bench->item_id = value_field(item, "_id");
    bench->results = 0;
    bool processed = trail_before_item(&pass->trail, bench->counts.read, error);
    pulse(pass->unit->watch);
    processed = processed && pass->unit->duty->take(bench, item, error);
    pulse(pass->unit->watch);
    if (!processed && error->kind == ERROR_ITEM) {
        item_blame(bench->item_id, error);
    }
    bench->counts.read++;
    bench->in_hand++;
    return processed;
}

static bool commit_before(Pass *pass, Value item, Error *error) {
    Unit *unit = pass->unit;
    g_autoptr(bson_t) reached =
        position_of(duty_reads_source(unit->assignment.duty) ? scan_order_field(unit->step) : nullptr, item);
    if (!commit(pass, value_of_bson(reached), false, error)) {
        return false;
    }
    // What killed the last worker lay before its next commit.
    pass->trail.active = pass->trail.active && pass->bench.carried;
    unit->given_back = unit->watch->recalled && !pass->bench.carried;
    return true;
}

static bool process_range(Pass *pass, Range range, Error *error) {
    Unit *unit = pass->unit;
    g_autoptr(Source) source = unit->duty->open(&pass->bench, unit->target, range, error);
    Value item;
    while (source && source->next(source, &item, error)) {
        if (value_missing(item)) {
            return commit(pass, range.to, true, error);
        }
        if (pass->bench.in_hand > 0 && unit->duty->is_full(&pass->bench) &&
            !commit_before(pass, item, error)) {
            return false;
        }
        if (unit->given_back || !process_item(pass, item, error)) {
            return unit->given_back;
        }
    }
    return false;
}

static bool try_unit(Unit *unit, bool contested, Error *error) {
    const Assignment *assignment = &unit->assignment;
    g_auto(Pass) pass = {
        .unit = unit,
        .client = client_open(unit->target),
        .bench = {assignment, unit->step, unit->pipeline, unit->work->items, batch_new(assignment->id_seed)}};
    if (!client_start_session(&pass.client, error) ||
        !claim_take(&pass.claim, &pass.client, assignment, (int64_t)unit->work->header.attempt, contested,
                    error)) {
        return false;
    }
    const Receipt *receipt = &pass.claim.receipt;
    Range left = {value_missing(receipt->reached) ? assignment->range.from : receipt->reached,
                  assignment->range.to};
    pass.bench.counts = receipt->counts;
    pass.trail = trail_new(&pass.claim, assignment->losses);
    start_from(&pass, left.from);
    return receipt->done || process_range(&pass, left, error);
}

static bool complete(Unit *unit, Error *error) {
    bool decoded = assignment_decode(unit->work->body, &unit->assignment, error);
    unit->step = decoded ? step_definition_new(unit->assignment.step, error) : nullptr;
    unit->pipeline = unit->step ? pipeline_new(unit->step->process, error) : nullptr;
    unit->target = unit->pipeline ? connection_named(unit->step->target.connection, error) : nullptr;
    if (!unit->target) {
        return FAIL_WITHIN(error, "the worker on %s", g_get_host_name());
    }
    unit->duty = duty_methods(unit->assignment.duty);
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

// The reducer's collector: it tells the reader's analyzer what a range of a partition came to.
static void collect(const Unit *unit, const LogScope *scope) {
    const Assignment *assignment = &unit->assignment;
    if (assignment->partition_name && value_identical(assignment->range.to, assignment->range_end)) {
        log_event(log_level_of_detail(), "reducer.collect", scope, counts_to_bson(&unit->committed),
                  "reporting on partition %s", assignment->partition_name);
    }
}

Message unit_run(const Message *work, UnitWatch *watch) {
    g_auto(Unit) unit = {.work = work, .watch = watch};
    Error error = {};
    bool done = complete(&unit, &error);
    const Assignment *assignment = &unit.assignment;
    LogScope scope = {assignment->job, assignment->instance, unit.step ? unit.step->name : nullptr,
                      assignment->partition_name, ticket_unit(assignment->ticket)};
    if (unit.given_back) {
        return (Message){.header = header_about(&work->header, MESSAGE_RETURNED)};
    }
    Report report = {.counts = unit.committed};
    if (done) {
        LOG_DEBUG_EVENT("chunk.committed", &scope, counts_to_bson(&unit.committed),
                        "committed %" PRId64 " items", unit.committed.read);
        collect(&unit, &scope);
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
