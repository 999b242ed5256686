#include "shared/work/duty.h"

#include "shared/partials/merge.h"
#include "shared/source/scan.h"

// More than any tray of several items holds, so only results that outgrow their items commit in parts.
constexpr size_t RESULT_BYTES = 5 << 20;
// They commit together, so they are all held at once.
constexpr size_t ONE_ITEMS_RESULT_BYTES = 32 << 20;
// About a second's work, for items that leave little behind.
constexpr int64_t FOLDED_ITEMS = 500'000;
// The same on every worker, so that where runs begin does not depend on who folds them.
constexpr size_t FOLD_BYTES = 8 << 20;

void workbench_release(Workbench *bench) {
    Grouping *grouping = pipeline_grouping(bench->pipeline);
    if (grouping) {
        grouping_clear(grouping);
    }
    g_clear_pointer(&bench->encoder, encoder_destroy);
    batch_release(&bench->batch);
    skips_release(&bench->skips);
    spill_release(&bench->spill);
}

static Connection *target_of(const Workbench *bench) {
    return bench->sink.destination.client->connection;
}

static Source *open_source(const Workbench *bench, Range range, Error *error) {
    return scan_open_step(bench->sink.step, bench->sink.assignment, range, error);
}

static Source *open_runs(const Workbench *bench, Range range, [[maybe_unused]] Error *error) {
    return merge_open(target_of(bench), bench->sink.assignment, pipeline_grouping(bench->pipeline), range);
}

static Source *open_staging(const Workbench *bench, Range range, [[maybe_unused]] Error *error) {
    return scan_open(&(ScanSpec){.connection = target_of(bench),
                                 .place = bench->sink.assignment->source,
                                 .from = READ_PRIMARY,
                                 .retry_limit = bench->sink.step->retry_limit},
                     range);
}

// Of the item in hand.
static size_t result_bytes(const Workbench *bench) {
    const Batch *batch = &bench->batch;
    return bench->results == 0
               ? 0
               : batch->results.size -
                     g_array_index(batch->entries, BatchEntry, batch_count(batch) - bench->results).offset;
}

// Those for a file also travel in one frame.
static bool check_result_bytes(const Workbench *bench, Error *error) {
    size_t most = bench->encoder ? MAX_RECORD_BYTES : ONE_ITEMS_RESULT_BYTES;
    return result_bytes(bench) <= most ||
           FAIL(error, ERROR_ITEM,
                "its results take more than %zu MiB together; drop large fields before multiplying it",
                most >> 20);
}

static bool add_document(Workbench *bench, Value result, Error *error) {
    const Records *records = bench->sink.tray->records;
    // The `_id`s in a file may repeat, but its records' places do not.
    g_autoptr(bson_t) place = records && value_missing(value_field(result, "_id"))
                                  ? records_position(records, bench->index)
                                  : nullptr;
    if (place) {
        BSON_APPEND_UTF8(place, "file", bench->sink.assignment->partition_name);
    }
    return sink_admits(bench->sink.step, bench->item, result, bench->results, error) &&
           batch_add(&bench->batch, result, bench->index,
                     place ? value_of_bson(place) : value_field(bench->item, "_id"), bench->results, error);
}

static bool add_result(void *context, Value result, Error *error) {
    Workbench *bench = context;
    bool added = bench->encoder
                     ? batch_add_encoded(&bench->batch, bench->encoder, result, bench->index, error)
                     : add_document(bench, result, error);
    bench->results++;
    added = added && check_result_bytes(bench, error);
    bench->phase = added ? bench->phase : SKIP_IN_WRITE;
    return added;
}

// A document that has its `_id`, and is no item's own result.
static bool add_stored(void *context, Value document, Error *error) {
    return batch_add(&((Workbench *)context)->batch, document, 0, (Value){}, 0, error);
}

static bool take_through_pipeline(Workbench *bench, Error *error) {
    return pipeline_apply(bench->pipeline, bench->item, add_result, bench, error);
}

static bool take_into_groups(Workbench *bench, Error *error) {
    const Grouping *grouping = pipeline_grouping(bench->pipeline);
    int64_t folded = grouping_folded(grouping);
    bool taken = pipeline_apply(bench->pipeline, bench->item, nullptr, nullptr, error);
    bench->results = grouping_folded(grouping) > folded;
    return taken;
}

static Spill *spill_into(Workbench *bench, int64_t level, Value run) {
    bench->spill.level = level;
    bench->spill.run = run;
    bench->spill.emit = add_stored;
    bench->spill.context = bench;
    return &bench->spill;
}

static bool take_into_run(Workbench *bench, Error *error) {
    const Assignment *assignment = bench->sink.assignment;
    if (!bench->spill.emit) {
        spill_into(bench, assignment->level + 1, value_field(assignment->context, "first_run"));
    }
    bench->results = 1;
    return spill_add(&bench->spill, bench->item, error);
}

static bool take_group(Workbench *bench, Error *error) {
    return pipeline_finish(bench->pipeline, bench->item, add_result, bench, error);
}

static bool take_as_it_is(Workbench *bench, Error *error) {
    bench->results = 1;
    return add_stored(bench, bench->item, error);
}

static bool batch_is_full(const Workbench *bench) {
    return bench->batch.results.size + bench->skips.bytes >= RESULT_BYTES;
}

static bool groups_are_full(const Workbench *bench) {
    int64_t chunk_size = bench->sink.step->chunk_size;
    return batch_is_full(bench) || bench->in_hand >= (chunk_size ? chunk_size : FOLDED_ITEMS) ||
           grouping_bytes(pipeline_grouping(bench->pipeline)) >= FOLD_BYTES;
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

// Runs merge in the order of their names. Each file, and each custom partition, has positions of its own.
static bool spill_groups(Workbench *bench, Error *error) {
    const StepDefinition *step = bench->sink.step;
    g_autoptr(bson_t) qualified = BCON_NEW("partition", BCON_INT64(bench->sink.assignment->partition));
    value_append_to(qualified, "at", bench->start);
    Value run = step_reads_files(step) || step->partition.by == SPLIT_CUSTOM ? value_of_bson(qualified)
                                                                             : bench->start;
    return grouping_drain(pipeline_grouping(bench->pipeline), spill_add, spill_into(bench, 0, run), error) &&
           flush_run(bench, error);
}

const DutyMethods *duty_methods(Duty duty) {
    static const DutyMethods METHODS[DUTY_COUNT] = {
        [DUTY_WRITE] = {open_source, take_through_pipeline, batch_is_full, count_written, sink_write, true},
        [DUTY_FOLD] = {open_source, take_into_groups, groups_are_full, spill_groups, sink_insert, true},
        [DUTY_COMBINE] = {open_runs, take_into_run, batch_is_full, flush_run, sink_insert, false},
        [DUTY_MERGE] = {open_runs, take_group, batch_is_full, count_written, sink_write, true},
        [DUTY_PUBLISH] = {open_staging, take_as_it_is, is_never_full, count_written, sink_publish, false},
    };
    return &METHODS[duty];
}
