// Commits a window, and finds out what a failed commit says about its items.
#include "shared/base/clock.h"
#include "shared/source/position.h"
#include "shared/source/scan.h"
#include "shared/step/shard_key.h"
#include "shared/work/key_list.h"
#include "shared/work/pass.h"
#include "shared/work/reread.h"

// The server ends a transaction after a minute, which looks like any other conflict.
constexpr int64_t LONG_TRANSACTION_MS = 55'000;

static bool skip_duplicate(void *pass, guint item, const char *reason, Error *error) {
    return window_skip(pass, item, SKIP_IN_WRITE, reason, error);
}

// The items were processed before the transaction, to keep that short. Only news makes it do so again.
static bool catch_up(Pass *pass, Error *error) {
    bool changed = false;
    if (!client_begin(&pass->client, error) ||
        !reread_items(&pass->bench.sink, &pass->tray, pass->first, pass->end, &changed, error)) {
        return false;
    }
    if (changed) {
        window_rewind(pass);
    }
    return !changed || window_take(pass, error);
}

static bool only_inserts(const Unit *unit) {
    return unit->step->mode == WRITE_INSERT || unit->step->mode == WRITE_REBUILD;
}

// No shard knows the others' `_id`s, nor which of a batch's faults comes first.
static bool screen_for_shards(Pass *pass, Error *error) {
    Unit *unit = pass->unit;
    Value key = unit->assignment.shard_key;
    if (unit->screen || !only_inserts(unit) || value_empty(key) ||
        (!shard_key_lets_ids_repeat(key) && !skips_are_allowed(&pass->bench.sink))) {
        return true;
    }
    unit->screen = screen_new(&pass->bench.sink.destination, error);
    return unit->screen;
}

static bool complete_batch(Pass *pass, Error *error) {
    Unit *unit = pass->unit;
    Workbench *bench = &pass->bench;
    if (!trail_before_write(&pass->trail, error) || (pass_is_in_place(pass) && !catch_up(pass, error)) ||
        !screen_for_shards(pass, error) ||
        (unit->screen &&
         !screen_batch(unit->screen, &bench->sink.destination, &bench->batch, skip_duplicate, pass, error))) {
        return false;
    }
    counts_add(&bench->counts, &(Counts){.commits = 1, .rollbacks = unit->rollbacks});
    return unit->duty->seal(bench, error);
}

static bool advance(Pass *pass, Value reached, bool done, Error *error) {
    g_autoptr(bson_t) shares = shares_list(&pass->unit->shares, &pass->bench.counts);
    return claim_advance(&pass->claim,
                         &(Receipt){.done = done,
                                    .reached = reached,
                                    .counts = pass->bench.counts,
                                    .collected = report_list(pass->collected),
                                    .shares = report_list(shares)},
                         error);
}

// The receipt is the first write: it is the lock that lets the next holder evict this transaction.
static bool open_receipt(Pass *pass, Value reached, bool done, Error *error) {
    Workbench *bench = &pass->bench;
    return (client_in_transaction(&pass->client) || client_begin(&pass->client, error)) &&
           advance(pass, reached, done, error) &&
           skips_store(&bench->skips, &bench->sink, &pass->unit->committed, &bench->counts, error);
}

static bool write_batch(Pass *pass, int64_t *unchanged, Error *error) {
    pass->refused = !pass->unit->duty->write(&pass->bench.sink, &pass->bench.batch, unchanged, error);
    return !pass->refused;
}

static bool write_in_transaction(Pass *pass, Value reached, bool done, Error *error) {
    Counts *counts = &pass->bench.counts;
    int64_t unchanged = 0;
    if (!open_receipt(pass, reached, done, error) || !write_batch(pass, &unchanged, error)) {
        return false;
    }
    counts->written -= unchanged;
    counts->unchanged += unchanged;
    return window_conclude(pass, error) &&
           ((unchanged == 0 && pass->collected->len == pass->unit->collected->len) ||
            advance(pass, reached, done, error)) &&
           client_commit(&pass->client, error);
}

static bool write_by_key(Pass *pass, Value reached, bool done, Error *error) {
    Workbench *bench = &pass->bench;
    if (!write_batch(pass, &bench->counts.unchanged, error) || !window_conclude(pass, error)) {
        return false;
    }
    return bench->skips.rejects->len == 0
               ? advance(pass, reached, done, error)
               : open_receipt(pass, reached, done, error) && client_commit(&pass->client, error);
}

static bool return_piece(Pass *pass, Value reached, bool done, Error *error) {
    Unit *unit = pass->unit;
    Workbench *bench = &pass->bench;
    if (!window_conclude(pass, error)) {
        return false;
    }
    unit->piece = encoder_seal(bench->encoder, &bench->batch.results);
    unit->rejects = skips_documents(&bench->skips, &bench->sink);
    unit->reached = done ? nullptr : value_to_bson(reached);
    return true;
}

static bool (*const PATHS[])(Pass *pass, Value reached, bool done, Error *error) = {
    [PATH_TRANSACTION] = write_in_transaction, [PATH_BY_KEY] = write_by_key, [PATH_RETURN] = return_piece};

static bson_t *position_before(const Pass *pass, Value next) {
    const Unit *unit = pass->unit;
    return pass->tray.records
               ? records_position(pass->tray.records, pass->end)
               : position_of(
                     duty_reads_source(unit->assignment.duty) ? scan_order_field(unit->step) : nullptr, next);
}

static bool try_commit(Pass *pass, Error *error) {
    Unit *unit = pass->unit;
    const Assignment *assignment = &unit->assignment;
    if (!complete_batch(pass, error)) {
        return false;
    }
    Value next = pass->end < pass->tray.items->len ? tray_item(&pass->tray, pass->end) : pass->after;
    bool done = value_missing(next);
    shares_reach(&unit->shares, next, &pass->bench.counts);
    g_autoptr(bson_t) reached = done ? value_to_bson(assignment->range.to) : position_before(pass, next);
    if (!PATHS[assignment->path](pass, value_of_bson(reached), done, error)) {
        return false;
    }
    pass->bench.start = buffer_hold(&pass->start, value_of_bson(reached));
    unit->given_back =
        !done && !unit->piece &&
        ((!unit->work->items && unit->watch->recalled) || !unit_is_allowed_more(unit, &pass->bench.counts));
    return true;
}

static void note_success(Pass *pass) {
    Unit *unit = pass->unit;
    unit->committed = pass->bench.counts;
    shares_commit(&unit->shares);
    bson_destroy(unit->collected);
    unit->collected = g_steal_pointer(&pass->collected);
    unit->watch->committed_items = unit->committed.read;
    unit->rollbacks = 0;
    unit->retry = retry_with_limit(unit->step->retry_limit);
    unit->window = unit->window <= G_MAXUINT / 2 ? unit->window * 2 : 0;
    // What killed the last worker of a range lay before its next commit.
    pass->trail.active = pass->trail.active && unit->work->items;
}

// The items before the one at fault were taken, so they commit next; the tray is thus written about twice at
// most.
static bool leave_out_fault(Pass *pass, Error *error) {
    Unit *unit = pass->unit;
    const Batch *batch = &pass->bench.batch;
    guint size = pass->end - pass->first;
    if (batch->culprit == NO_CULPRIT && size > 1) {
        unit->window = size / 2;
        return true;
    }
    guint index = batch->culprit == NO_CULPRIT ? pass->first : batch_item(batch, batch->culprit);
    if (!skips_are_allowed(&pass->bench.sink)) {
        return window_skip(pass, index, SKIP_IN_WRITE, error->message, error);
    }
    tray_set_fault(&pass->tray, index, error->message);
    if (error->server_code == SERVER_DUPLICATE_KEY && only_inserts(unit) && !unit->screen) {
        unit->screen = screen_new(&pass->bench.sink.destination, error);
        return unit->screen;
    }
    unit->window = index + 1 - pass->first;
    return true;
}

// With no transaction to abort, what the server did take is deleted.
static bool roll_back(Pass *pass, Error *error) {
    client_abort(&pass->client);
    return pass->unit->assignment.path != PATH_BY_KEY ||
           sink_delete_keys(&pass->bench.sink, &pass->bench.batch, ID_KEY, error) >= 0;
}

static CommitOutcome answer_refusal(Pass *pass, Error *error) {
    Error undoing = {};
    if (!duty_gives_results(pass->unit->assignment.duty) || !failure_is_of_document(error)) {
        batch_name_culprit(&pass->bench.batch, error);
    } else if (!roll_back(pass, &undoing)) {
        *error = undoing;
    } else if (leave_out_fault(pass, error)) {
        return COMMIT_AGAIN;
    }
    g_autofree char *target = step_describe_target(pass->unit->step);
    error_prefix(error, "cannot write to %s", target);
    return COMMIT_FAILED;
}

CommitOutcome window_commit(Pass *pass, Error *error) {
    Unit *unit = pass->unit;
    pass->refused = false;
    g_clear_pointer(&pass->collected, bson_destroy);
    int64_t started_at = clock_ms();
    if (try_commit(pass, error)) {
        note_success(pass);
        return COMMIT_DONE;
    }
    unit->rollbacks++;
    bool gives_results = duty_gives_results(unit->assignment.duty);
    bool expired = error->kind == ERROR_CONFLICT && clock_ms() - started_at > LONG_TRANSACTION_MS;
    // An application that writes all the time would otherwise never let a large transaction through.
    bool contended = pass->refused && error->server_code == SERVER_WRITE_CONFLICT && !only_inserts(unit);
    if (gives_results && pass->end - pass->first > 1 && (expired || contended)) {
        unit->window = (pass->end - pass->first) / 2;
    } else if (expired && unit->rollbacks > 1) {
        error->kind = ERROR_PERMANENT;
        error_prefix(error, "a commit takes longer than the server's transactionLifetimeLimitSeconds; raise "
                            "that, or index the scope");
    }
    return pass->refused ? answer_refusal(pass, error) : COMMIT_FAILED;
}
