#include "shared/work/pass.h"

#include <stdckdint.h>

// The transaction's locks hold up the application's own writes to these documents.
constexpr guint WINDOW_IN_PLACE = 1000;

static void pass_release(Pass *pass) {
    workbench_release(&pass->bench);
    tray_release(&pass->tray);
    buffer_release(&pass->start);
    bson_destroy(pass->collected);
    claim_release(&pass->claim);
    client_close(&pass->client);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_release)

bool pass_is_in_place(const Pass *pass) {
    return pass->unit->assignment.duty == DUTY_WRITE && step_is_in_place(pass->unit->step);
}

void unit_spend(Unit *unit, TimeKind kind) {
    int64_t now = g_get_monotonic_time();
    unit->watch->microseconds[kind] += (uint64_t)(now - unit->timed_until);
    unit->timed_until = now;
}

// Of `most` more items, those that the allowance covers.
static guint allowed_items(const Pass *pass, guint most) {
    const Unit *unit = pass->unit;
    return unit->assignment.allowance ? (guint)MIN(unit->allowed_read - pass->bench.counts.read, most) : most;
}

static void pulse(UnitWatch *watch) {
    atomic_store_explicit(&watch->pulse, atomic_load_explicit(&watch->pulse, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

// Of a group, only the key means anything to a user.
bool window_skip(Pass *pass, guint index, SkipPhase phase, const char *reason, Error *error) {
    Workbench *bench = &pass->bench;
    Value item = tray_item(&pass->tray, index);
    g_autoptr(bson_t) key = pass->unit->assignment.duty == DUTY_MERGE ? bson_new() : nullptr;
    if (key) {
        value_append_to(key, "_id", value_field(item, "_id"));
    }
    Error located = {};
    error_set(&located, ERROR_ITEM, nullptr, "%s", reason);
    if (pass->tray.records) {
        tray_blame(&pass->tray, index, &located);
    }
    return skips_add(&bench->skips, &bench->sink, pass->tray_number + index, key ? value_of_bson(key) : item,
                     phase, located.message, &bench->counts, error);
}

static bool process_item(Pass *pass, guint index, Error *error) {
    Workbench *bench = &pass->bench;
    Unit *unit = pass->unit;
    size_t results_before = batch_count(&bench->batch);
    bench->index = index;
    bench->item = tray_item(&pass->tray, index);
    bench->results = 0;
    bench->phase = SKIP_IN_PROCESS;
    // The trail is written outside the transaction.
    bool safe = !pass->trail.active || client_in_transaction(&pass->client) ||
                trail_before_item(&pass->trail, bench->counts.read, error);
    pulse(unit->watch);
    bool taken = safe && unit->duty->take(bench, error);
    pulse(unit->watch);
    if (taken) {
        bench->counts.filtered += bench->results == 0;
        return true;
    }
    if (error->kind == ERROR_ITEM && safe && unit->duty->may_skip) {
        batch_truncate(&bench->batch, results_before);
        return window_skip(pass, index, bench->phase, error->message, error);
    }
    if (error->kind == ERROR_ITEM || error->kind == ERROR_PERMANENT) {
        tray_blame(&pass->tray, index, error);
    }
    return false;
}

static bool take_item(Pass *pass, guint index, Error *error) {
    const Tray *tray = &pass->tray;
    if (tray_is_gone(tray, index)) {
        pass->bench.counts.filtered++;
        return true;
    }
    const char *unreadable = tray->records ? records_fault(tray->records, index) : nullptr;
    const char *fault = unreadable ? unreadable : tray_fault(tray, index);
    return fault ? window_skip(pass, index, unreadable ? SKIP_IN_READ : SKIP_IN_WRITE, fault, error)
                 : process_item(pass, index, error);
}

// Results are counted only when they commit.
static void end_partitions_before(Pass *pass, Value item) {
    Unit *unit = pass->unit;
    if (shares_end_before(&unit->shares, item)) {
        Counts counts = pass->bench.counts;
        counts.written += (int64_t)batch_count(&pass->bench.batch);
        shares_reach(&unit->shares, item, &counts);
    }
}

bool window_take(Pass *pass, Error *error) {
    Workbench *bench = &pass->bench;
    if (bench->in_hand == 0 && pass->unit->hooks && !hooks_before_chunk(pass->unit->hooks, error)) {
        return false;
    }
    for (guint index = pass->first; index < pass->end; index++) {
        if (bench->in_hand > 0 && pass->unit->duty->is_full(bench)) {
            pass->end = index;
            break;
        }
        end_partitions_before(pass, tray_item(&pass->tray, index));
        if (!take_item(pass, index, error)) {
            return false;
        }
        bench->counts.read++;
        bench->in_hand++;
    }
    return true;
}

void window_rewind(Pass *pass) {
    Workbench *bench = &pass->bench;
    bench->counts = pass->unit->committed;
    bench->in_hand = 0;
    batch_truncate(&bench->batch, 0);
    skips_clear(&bench->skips);
    shares_rewind(&pass->unit->shares);
}

static guint window_size(const Pass *pass) {
    guint most = pass_is_in_place(pass) && !pass->unit->step->chunk_size ? WINDOW_IN_PLACE : G_MAXUINT;
    return allowed_items(pass, pass->unit->window ? MIN(pass->unit->window, most) : most);
}

// Results commit with their tray. Groups, pages and published rows gather over many.
static bool commit_is_due(const Pass *pass) {
    return pass->end < pass->tray.items->len || value_missing(pass->after) ||
           duty_gives_results(pass->unit->assignment.duty) ||
           !unit_is_allowed_more(pass->unit, &pass->bench.counts);
}

// Not while a trail is left: an item that kills must do so where the trail can name it.
static bool prepare(Pass *pass, Error *error) {
    Duty duty = pass->unit->assignment.duty;
    const GArray *items = pass->tray.items;
    return pass->trail.active || pass->first == items->len ||
           (!duty_reads_source(duty) && duty != DUTY_MERGE) ||
           pipeline_prepare(pass->unit->pipeline, &g_array_index(items, Value, pass->first),
                            allowed_items(pass, items->len - pass->first), duty == DUTY_MERGE, error);
}

static bool is_interrupted(const Unit *unit) {
    return unit->given_back || unit->piece;
}

static bool work_through_tray(Pass *pass, Error *error) {
    Unit *unit = pass->unit;
    guint count = pass->tray.items->len;
    unit_spend(unit, TIME_READING);
    if (!prepare(pass, error)) {
        return false;
    }
    CommitOutcome outcome = COMMIT_AGAIN;
    while (!is_interrupted(unit) && (outcome == COMMIT_AGAIN || pass->first < count)) {
        pass->end = pass->first + MIN(count - pass->first, window_size(pass));
        if (!window_take(pass, error)) {
            return false;
        }
        unit_spend(unit, TIME_PROCESSING);
        if (!commit_is_due(pass)) {
            return true;
        }
        outcome = window_commit(pass, error);
        unit_spend(unit, TIME_WRITING);
        if (outcome == COMMIT_FAILED) {
            return false;
        }
        window_rewind(pass);
        pass->first = outcome == COMMIT_DONE ? pass->end : pass->first;
    }
    return true;
}

// A replay's items are documents, even if they once came from a file.
static bool unpack(Pass *pass, GBytes *items, Error *error) {
    const Assignment *assignment = &pass->unit->assignment;
    const StepDefinition *step = pass->unit->step;
    if (!step_reads_files(step) || !value_missing(assignment->replayed)) {
        return tray_fill_checked(&pass->tray, g_bytes_ref(items), error);
    }
    Records *records = records_parse(&step->input, assignment->context, assignment->range, items,
                                     assignment->id_seed, error);
    return records && tray_fill_records(&pass->tray, records, error);
}

// A ticket's items are the same on every attempt, so the count tells which of them are committed.
static bool work_through_chunk(Pass *pass, GBytes *items, Error *error) {
    if (!unpack(pass, items, error)) {
        return false;
    }
    pass->first = (guint)MIN(pass->bench.counts.read, pass->tray.items->len);
    return work_through_tray(pass, error);
}

// 0 for any number.
static int64_t tray_size(const Pass *pass) {
    int64_t chunk_size = pass->unit->step->chunk_size;
    return pass->unit->assignment.allowance ? allowed_items(pass, chunk_size ? (guint)chunk_size : G_MAXUINT)
                                            : chunk_size;
}

static bool work_through_range(Pass *pass, Range range, Error *error) {
    Unit *unit = pass->unit;
    g_autoptr(Source) source = unit->duty->open(&pass->bench, range, error);
    if (!source || !source->next(source, &pass->after, error)) {
        return false;
    }
    do {
        tray_release(&pass->tray);
        GBytes *items =
            value_missing(pass->after)
                ? g_bytes_new(nullptr, 0)
                : source_take(source, &pass->after, assignment_commit_bytes(&unit->assignment, pass->after),
                              tray_size(pass), error);
        pass->first = 0;
        pass->tray_number = pass->bench.counts.read;
        if (!items || !tray_fill(&pass->tray, items, error) || !work_through_tray(pass, error)) {
            return false;
        }
    } while (!value_missing(pass->after) && !is_interrupted(unit));
    return true;
}

static bool take_up(Pass *pass, bool contested, Receipt *receipt, Error *error) {
    const Assignment *assignment = &pass->unit->assignment;
    if (assignment->path == PATH_RETURN) {
        pass->bench.encoder = encoder_new(&pass->unit->step->output);
        *receipt = (Receipt){.reached = value_field(assignment->resume, "reached"),
                             .counts = counts_from(value_field(assignment->resume, "counts"))};
        return true;
    }
    if (!client_start_session(&pass->client, error) ||
        !claim_take(&pass->claim, &pass->client, assignment, (int64_t)pass->unit->work->header.attempt,
                    contested, error)) {
        return false;
    }
    *receipt = pass->claim.receipt;
    pass->trail = trail_new(&pass->claim, assignment->losses);
    return true;
}

// All tries share one allowance. False if a commit whose reply was lost has used it up.
static bool apply_allowance(Unit *unit) {
    if (unit->allowed_read == 0 &&
        ckd_add(&unit->allowed_read, unit->committed.read, unit->assignment.allowance)) {
        unit->allowed_read = INT64_MAX;
    }
    unit->given_back = !unit_is_allowed_more(unit, &unit->committed);
    return !unit->given_back;
}

bool pass_run(Unit *unit, bool contested, Error *error) {
    const Assignment *assignment = &unit->assignment;
    g_auto(Pass) pass = {.unit = unit, .client = client_open(unit->target)};
    pass.bench = (Workbench){.sink = {{&pass.client, assignment->destination, assignment->shard_key},
                                      unit->step,
                                      assignment,
                                      &pass.tray},
                             .pipeline = unit->pipeline,
                             .batch = batch_new(assignment->id_seed),
                             .skips = skips_new()};
    Receipt receipt;
    if (!take_up(&pass, contested, &receipt, error)) {
        return false;
    }
    Range left = {value_missing(receipt.reached) ? assignment->range.from : receipt.reached,
                  assignment->range.to};
    pass.bench.counts = unit->committed = receipt.counts;
    pass.bench.start = left.from;
    shares_resume(&unit->shares, receipt.shares);
    bson_destroy(unit->collected);
    unit->collected = value_missing(receipt.collected) ? bson_new() : value_to_bson(receipt.collected);
    unit_spend(unit, TIME_WRITING);
    if (receipt.done || !apply_allowance(unit)) {
        return true;
    }
    return unit->work->items ? work_through_chunk(&pass, unit->work->items, error)
                             : work_through_range(&pass, left, error);
}
