#include "reader_node/verify/hand.h"

#include "shared/pipeline/grouping.h"
#include "shared/work/duty.h"
#include "shared/work/hooks.h"
#include "shared/work/surround.h"

typedef struct {
    const Sweep *sweep;
    const DutyMethods *duty;
    Scale scale;
    Run partials;
    Tray tray;
    Load load;
    Rank start; // of the items on the bench

    // For the load's partition:
    StepDefinition *step;
    Assignment assignment;
    Hooks *hooks;
    Workbench bench;
} Hand;

static void put_down(Hand *hand) {
    g_clear_pointer(&hand->hooks, hooks_destroy);
    if (hand->bench.pipeline) {
        workbench_release(&hand->bench);
    }
    g_clear_pointer(&hand->bench.pipeline, pipeline_destroy);
    g_clear_pointer(&hand->step, step_definition_destroy);
}

static void hand_release(Hand *hand) {
    put_down(hand);
    scale_release(&hand->scale);
    run_release(&hand->partials);
    tray_release(&hand->tray);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hand, hand_release)

static bool find(void *self, const char *collection, Value filter, Found found, void *context, Error *error) {
    const Hand *hand = self;
    g_auto(Client) client = client_open(hand->sweep->subject->survey->source.collection.connection);
    return surround_search(&client, hand->step, collection, filter, found, context, error);
}

static bool take_up(Hand *hand, const Partition *partition, Error *error) {
    const Subject *subject = hand->sweep->subject;
    put_down(hand);
    hand->step = subject_bind(subject, partition, error);
    Pipeline *pipeline = hand->step ? pipeline_new(hand->step->process, error) : nullptr;
    if (!pipeline) {
        return false;
    }
    hand->assignment = subject_assignment(subject, hand->sweep->duty, partition);
    hand->bench =
        (Workbench){.sink = {.step = hand->step, .assignment = &hand->assignment, .tray = &hand->tray},
                    .pipeline = pipeline,
                    .batch = batch_new(subject->id_seed),
                    .encoder = step_writes_file(hand->step) ? encoder_new(&hand->step->output) : nullptr};
    surround_pipeline(pipeline, hand->step, &hand->assignment,
                      (Database){.find = find, .self = hand, .cache_scope = subject->step->name});
    // A stage's own `before_chunk` may set what its `process` reads. Listeners cannot change a result.
    hand->hooks = hooks_new((Value){}, pipeline, error);
    return hand->hooks;
}

static bool sort_partial(void *context, Value partial, Error *error) {
    Hand *hand = context;
    return sorter_add(hand->sweep->partials, &hand->partials,
                      (SortEntry){value_field(partial, "_id"), hand->start, partial}, error);
}

static bool clear_bench(Hand *hand, Error *error) {
    const Sweep *sweep = hand->sweep;
    Workbench *bench = &hand->bench;
    if (!bench->pipeline) {
        return true;
    }
    bool cleared = sweep->duty == DUTY_FOLD
                       ? grouping_drain(pipeline_grouping(bench->pipeline), sort_partial, hand, error) &&
                             sorter_flush(sweep->partials, &hand->partials, error)
                       : scale_add_results(&hand->scale, &bench->batch, hand->load.number, error);
    if (sweep->findings) {
        sweep->findings->results += (int64_t)batch_count(&bench->batch);
    }
    batch_truncate(&bench->batch, 0);
    hand->start = (Rank){hand->load.number, hand->start.serial + 1};
    return cleared;
}

static void report_failure(const Hand *hand, Error *reason) {
    g_autoptr(bson_t) key = bson_new();
    value_append_to(key, "_id", value_field(hand->bench.item, "_id"));
    if (hand->tray.records) {
        tray_blame(&hand->tray, hand->bench.index, reason);
    }
    if (hand->sweep->findings) {
        findings_add_failure(hand->sweep->findings, value_of_bson(key), reason->message);
    }
}

static bool take_item(Hand *hand, guint index, Error *error) {
    const Sweep *sweep = hand->sweep;
    Workbench *bench = &hand->bench;
    bench->index = index;
    bench->item = tray_item(&hand->tray, index);
    bench->results = 0;
    if (excuses_take(sweep->subject->excuses, sweep->duty, bench->item)) {
        if (sweep->findings) {
            sweep->findings->skipped++;
        }
        return true;
    }
    size_t results_before = batch_count(&bench->batch);
    const char *fault = hand->tray.records ? records_fault(hand->tray.records, index) : nullptr;
    if (fault ? FAIL(error, ERROR_ITEM, "%s", fault) : hand->duty->take(bench, error)) {
        return !hand->duty->is_full(bench) || clear_bench(hand, error);
    }
    if (error->kind != ERROR_ITEM) {
        tray_blame(&hand->tray, index, error);
        return false;
    }
    batch_truncate(&bench->batch, results_before);
    report_failure(hand, error);
    return true;
}

static bool work_through(Hand *hand, Load load, Error *error) {
    Duty duty = hand->sweep->duty;
    // Partials merge in source order, so groups may stay in hand only while loads follow each other.
    bool follows = duty == DUTY_FOLD && load.number == hand->load.number + 1;
    if (!follows && !clear_bench(hand, error)) {
        return false;
    }
    if ((!hand->step || load.partition != hand->load.partition) && !take_up(hand, load.partition, error)) {
        return false;
    }
    hand->load = load;
    hand->start.load = follows ? hand->start.load : load.number;
    const GArray *items = hand->tray.items;
    bool good = items->len == 0 || (pipeline_prepare(hand->bench.pipeline, (const Value *)items->data,
                                                     items->len, duty == DUTY_MERGE, error) &&
                                    hooks_before_chunk(hand->hooks, error));
    for (guint index = 0; good && index < items->len; index++) {
        good = take_item(hand, index, error);
    }
    return good;
}

bool hand_work(const Sweep *sweep, unsigned thread, Error *error) {
    g_auto(Hand) hand = {.sweep = sweep, .duty = duty_methods(sweep->duty), .scale.balance = sweep->balance};
    for (Load load; supply_take(sweep->supply, thread, &load, &hand.tray, error);) {
        if (load.number == 0 || *sweep->given_up) {
            return clear_bench(&hand, error) && scale_finish(&hand.scale, error);
        }
        if (!work_through(&hand, load, error)) {
            break;
        }
    }
    return false;
}
