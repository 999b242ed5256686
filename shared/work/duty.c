#include "shared/work/duty.h"

#include "shared/partials/merge.h"
#include "shared/source/carried.h"
#include "shared/source/scan.h"

// More than any chunk of several items holds, so only results that outgrow their items commit in parts.
constexpr size_t CARRIED_COMMIT_BYTES = 5 << 20;
// About a second's work, for items that leave little behind.
constexpr int64_t COMMIT_ITEMS = 500'000;
// The same on every worker, so that where runs begin does not depend on who folds them.
constexpr size_t FOLD_BYTES = 8 << 20;

void workbench_release(Workbench *bench) {
    Grouping *grouping = pipeline_grouping(bench->pipeline);
    if (grouping) {
        grouping_clear(grouping);
    }
    batch_release(&bench->batch);
    spill_release(&bench->spill);
}

// A ticket's items are the same on every attempt, so the count tells which of them are committed.
static Source *open_source(const Workbench *bench, [[maybe_unused]] Connection *target, Range range,
                           Error *error) {
    return bench->carried ? carried_open(bench->carried, bench->counts.read)
                          : scan_open_step(bench->step, bench->assignment, range, error);
}

static Source *open_runs(const Workbench *bench, Connection *target, Range range,
                         [[maybe_unused]] Error *error) {
    return merge_open(target, bench->assignment, pipeline_grouping(bench->pipeline), range);
}

static Source *open_staging(const Workbench *bench, Connection *target, Range range,
                            [[maybe_unused]] Error *error) {
    return scan_open(&(ScanSpec){.connection = target,
                                 .place = bench->assignment->source,
                                 .from = READ_PRIMARY,
                                 .retry_limit = bench->step->retry_limit},
                     range);
}

static bool add_to_batch(void *context, Value result, Error *error) {
    Workbench *bench = context;
    return batch_add(&bench->batch, result, bench->item_id, bench->results++, error);
}

static bool take_through_pipeline(Workbench *bench, Value item, Error *error) {
    bool taken = pipeline_apply(bench->pipeline, item, add_to_batch, bench, error);
    bench->counts.filtered += bench->results == 0;
    return taken;
}

static bool take_into_groups(Workbench *bench, Value item, Error *error) {
    const Grouping *grouping = pipeline_grouping(bench->pipeline);
    int64_t folded = grouping_folded(grouping);
    bool taken = pipeline_apply(bench->pipeline, item, nullptr, nullptr, error);
    bench->counts.filtered += grouping_folded(grouping) == folded;
    return taken;
}

static Spill *spill_into(Workbench *bench, int64_t level, Value run) {
    bench->spill.level = level;
    bench->spill.run = run;
    bench->spill.emit = add_to_batch;
    bench->spill.context = bench;
    return &bench->spill;
}

static bool take_into_run(Workbench *bench, Value partial, Error *error) {
    const Assignment *assignment = bench->assignment;
    Spill *spill = bench->spill.emit ? &bench->spill
                                     : spill_into(bench, assignment->level + 1,
                                                  value_field(assignment->context, "first_run"));
    return spill_add(spill, partial, error);
}

static bool take_group(Workbench *bench, Value partial, Error *error) {
    bool taken = pipeline_finish(bench->pipeline, partial, add_to_batch, bench, error);
    bench->counts.filtered += bench->results == 0;
    return taken;
}

static bool take_as_it_is(Workbench *bench, Value row, Error *error) {
    return add_to_batch(bench, row, error);
}

static bool batch_is_full(const Workbench *bench) {
    if (bench->carried) {
        return bench->batch.results.size >= CARRIED_COMMIT_BYTES;
    }
    return bench->batch.results.size >= write_path_commit_bytes(bench->assignment->path) ||
           bench->in_hand >= (bench->step->chunk_size ? bench->step->chunk_size : COMMIT_ITEMS);
}

static bool groups_are_full(const Workbench *bench) {
    return batch_is_full(bench) || grouping_bytes(pipeline_grouping(bench->pipeline)) >= FOLD_BYTES;
}

// The range was cut to fit one transaction.
static bool is_never_full([[maybe_unused]] const Workbench *bench) {
    return false;
}

static bool count_written(Workbench *bench, [[maybe_unused]] Error *error) {
    bench->counts.written += (int64_t)batch_count(&bench->batch);
    return true;
}

static bool flush_run(Workbench *bench, Error *error) {
    return spill_flush(&bench->spill, error);
}

static bool spill_groups(Workbench *bench, Error *error) {
    return grouping_drain(pipeline_grouping(bench->pipeline), spill_add, spill_into(bench, 0, bench->start),
                          error) &&
           flush_run(bench, error);
}

const DutyMethods *duty_methods(Duty duty) {
    static const DutyMethods METHODS[DUTY_COUNT] = {
        [DUTY_WRITE] = {open_source, take_through_pipeline, batch_is_full, count_written, sink_write},
        [DUTY_FOLD] = {open_source, take_into_groups, groups_are_full, spill_groups, sink_insert},
        [DUTY_COMBINE] = {open_runs, take_into_run, batch_is_full, flush_run, sink_insert},
        [DUTY_MERGE] = {open_runs, take_group, batch_is_full, count_written, sink_write},
        [DUTY_PUBLISH] = {open_staging, take_as_it_is, is_never_full, count_written, sink_publish},
    };
    return &METHODS[duty];
}
