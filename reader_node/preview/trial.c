#include "reader_node/preview/trial.h"

#include "reader_node/command/terminal.h"
#include "reader_node/preview/account.h"
#include "reader_node/preview/legible.h"
#include "reader_node/preview/sample_groups.h"
#include "reader_node/preview/stand.h"
#include "shared/pipeline/grouping.h"

// Of groups, results and the target's documents, which stages that multiply may make far more than the
// sample.
constexpr size_t HELD_BYTES = 64 << 20;

typedef struct {
    const Sample *sample;
    const char *instance;
    Neighbours neighbours;
    Judge *judge; // nullptr if the target is a file
    Account account;
    GPtrArray *partials; // of bson_t, in source order
    size_t partial_bytes;
    bool is_full;
} Trial;

static void trial_release(Trial *trial) {
    g_free(trial->neighbours.cut_short);
    g_clear_pointer(&trial->judge, judge_destroy);
    g_ptr_array_unref(trial->partials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_release)

static char *describe_stage(const StepDefinition *step, uint32_t number) {
    g_autofree char *position = g_strdup_printf("%" PRIu32, number - 1);
    Field call = {};
    if (!value_next_field(value_field(step->process, position), &call)) {
        return g_strdup("`process`");
    }
    g_autofree char *query = g_str_equal(call.name, "$match") ? legible_briefly(call.value) : nullptr;
    return g_strdup_printf("stage %" PRIu32 ", %s%s%s", number, call.name, query ? " " : "",
                           query ? query : "");
}

static char *label_of(const Portion *portion, guint index) {
    if (portion->tray.records) {
        return records_locate(portion->tray.records, index);
    }
    g_autofree char *id = legible_briefly(value_field(tray_item(&portion->tray, index), "_id"));
    return g_strdup_printf("%s %s", portion->partition ? "_id" : "group", id);
}

// The batch has a file's records, and the trace the documents that they were made from.
static void add_traced_results(const Stand *stand, GArray *rulings) {
    const Batch *batch = &stand->bench.batch;
    const Buffer *results = &stand->trace.results;
    for (size_t offset = 0, index = 0; offset < results->size;
         offset += read_uint32(results->data + offset)) {
        Ruling ruling = {.effect = EFFECT_WRITTEN, .result = value_document(results->data + offset)};
        if (stand->bench.encoder && index < batch_count(batch)) {
            size_t start = g_array_index(batch->entries, BatchEntry, index++).offset;
            size_t end = index < batch_count(batch) ? g_array_index(batch->entries, BatchEntry, index).offset
                                                    : batch->results.size;
            ruling.record = (Value){batch->results.data + start, (uint32_t)(end - start), BSON_TYPE_BINARY};
        }
        g_array_append_val(rulings, ruling);
    }
}

// Fails only with an error that is not the item's own. `*cause` is the caller's to free.
static bool try_item(const Trial *trial, Stand *stand, guint index, Fate *fate, char **cause, GArray *rulings,
                     Error *error) {
    Workbench *bench = &stand->bench;
    bool taken = stand_take(stand, index, error);
    if (taken && bench->results == 0) {
        g_autofree char *stage = describe_stage(bench->sink.step, stand->trace.reached);
        *fate = FATE_FILTERED;
        *cause = g_strconcat("by ", stage, nullptr);
        return true;
    }
    if (taken && stand->assignment.duty == DUTY_FOLD) {
        *fate = FATE_GROUPED;
        return true;
    }
    if (taken ? !trial->judge : bench->phase == SKIP_IN_WRITE) {
        add_traced_results(stand, rulings);
    }
    if (taken && (!trial->judge || judge_item(trial->judge, bench->item, &bench->batch, rulings, error))) {
        *fate = FATE_RESULTS;
        return true;
    }
    g_autofree char *stage = describe_stage(bench->sink.step, stand->trace.failed);
    *fate = FATE_REJECTED;
    *cause = taken || bench->phase == SKIP_IN_WRITE
                 ? g_strconcat("in writing: ", error->message, nullptr)
                 : g_strconcat("by ", stage, ": ", error->message, nullptr);
    return error->kind == ERROR_ITEM;
}

static bool show_item(Trial *trial, Stand *stand, const Portion *portion, guint index, Error *error) {
    const Tray *tray = &portion->tray;
    const char *fault = tray->records ? records_fault(tray->records, index) : nullptr;
    g_autofree char *label = label_of(portion, index);
    g_autofree char *cause = fault ? g_strconcat("in reading: ", fault, nullptr) : nullptr;
    g_autoptr(GArray) rulings = g_array_new(false, false, sizeof(Ruling));
    Fate fate = FATE_REJECTED;
    if (!fault && !try_item(trial, stand, index, &fate, &cause, rulings, error)) {
        return FAIL_WITHIN(error, "%s", label);
    }
    account_add(&trial->account, &(Entry){label, portion->partition ? tray_item(tray, index) : (Value){},
                                          fate, cause, rulings});
    return true;
}

static bool keep_partial(void *context, Value partial, [[maybe_unused]] Error *error) {
    Trial *trial = context;
    g_ptr_array_add(trial->partials, value_to_bson(partial));
    trial->partial_bytes += partial.size;
    return true;
}

static bool show_portion(Trial *trial, const Portion *portion, Error *error) {
    g_auto(Stand) stand = {};
    if (!stand_open(&stand, trial->sample, portion, trial->instance, &trial->neighbours, error)) {
        return false;
    }
    if (portion->partition && portion->partition->name && !portion->tray.records) {
        putchar('\n');
        print_row("partition", "%s", portion->partition->name);
    }
    Grouping *grouping = portion->partition ? pipeline_grouping(stand.bench.pipeline) : nullptr;
    for (guint index = 0; index < portion->tray.items->len; index++) {
        size_t judged = trial->judge ? judge_bytes(trial->judge) : 0;
        if ((grouping ? trial->partial_bytes + grouping_bytes(grouping) : judged) > HELD_BYTES) {
            trial->is_full = true;
            break;
        }
        if (!show_item(trial, &stand, portion, index, error)) {
            return false;
        }
    }
    return !grouping || grouping_drain(grouping, keep_partial, trial, error);
}

static bool show_groups(Trial *trial, Error *error) {
    Portion portion = {.step = trial->sample->survey->step};
    int64_t groups = 0;
    bool good = sample_groups_merge(portion.step, trial->partials, trial->sample->wanted, &portion.tray,
                                    &groups, error);
    if (good) {
        putchar('\n');
        print_row("groups", "%" PRId64 "%s; they cover only the sample, so a run's values will differ",
                  groups, groups > trial->sample->wanted ? ", of which the first follow" : "");
    }
    good = good && show_portion(trial, &portion, error);
    tray_release(&portion.tray);
    return good;
}

bool trial_run(const Sample *sample, const char *instance, Error *error) {
    const Survey *survey = sample->survey;
    g_auto(Trial) trial = {.sample = sample,
                           .instance = instance,
                           .neighbours.survey = survey,
                           .judge = step_writes_file(survey->step) ? nullptr : judge_new(survey),
                           .account.step = survey->step,
                           .partials = document_list_new()};
    for (guint number = 0; number < sample->portions->len && !trial.is_full; number++) {
        if (!show_portion(&trial, sample->portions->pdata[number], error)) {
            return false;
        }
    }
    if (trial.partials->len > 0 && !show_groups(&trial, error)) {
        return false;
    }
    account_close(&trial.account);
    if (trial.is_full) {
        print_row("cut short", "the results outgrew %zu MiB", HELD_BYTES >> 20);
    }
    if (trial.neighbours.cut_short) {
        print_row("cut short", "%s", trial.neighbours.cut_short);
    }
    return true;
}
