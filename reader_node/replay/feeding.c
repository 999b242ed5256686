// Packs rejects into chunks, and does each in this process as a worker would. The unit deletes a reject in
// the transaction that holds its results, or its new reject.
#include "reader_node/replay/recipe.h"
#include "reader_node/replay/reject_reader.h"
#include "reader_node/replay/step_replay.h"
#include "shared/node/stop.h"
#include "shared/receipt/reject.h"
#include "shared/work/unit.h"

// Few, so that a stop or a bad item costs little.
constexpr int64_t MOST_ITEMS = 500;

// Rejects of one partition.
typedef struct {
    bson_t *context;
    StepDefinition *step; // as it is bound for that; nullptr before the first
    GByteArray *items;
    bson_t *ids;
    GString *phases;
} Load;

static void load_release(Load *load) {
    bson_destroy(load->context);
    step_definition_destroy(load->step);
    g_byte_array_unref(load->items);
    bson_destroy(load->ids);
    g_string_free(load->phases, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_release)

static Assignment assignment_for(const StepReplay *replay, const Load *load, int64_t ticket) {
    const Execution *execution = replay->execution;
    const StepDefinition *step = load->step;
    Value instance = value_of_bson(execution->newest);
    Value ids = value_of_bson(load->ids);
    ids.type = BSON_TYPE_ARRAY;
    return (Assignment){.job = value_text(value_field(instance, "job")),
                        .instance = execution->instance,
                        .step = value_of_bson(step->document),
                        .params = value_field(instance, "parameters"),
                        .job_context = recipe_context(replay->record, DUTY_WRITE, "job"),
                        .step_context = recipe_context(replay->record, DUTY_WRITE, "step"),
                        .now = execution->created_at,
                        .repository = replay->tickets.receipts.database,
                        .duty = DUTY_WRITE,
                        .source = {step->source.database, step->source.collection, {}},
                        .destination = {step->target.database, step->target.collection,
                                        value_field(value_of_bson(replay->record), "destination_uuid")},
                        .path = PATH_TRANSACTION,
                        .id_seed = value_text(recipe_field(replay->record, "id_seed")),
                        .plan = replay->plan,
                        .ticket = ticket,
                        .context = value_of_bson(load->context),
                        .range = {POSITION_OPEN, POSITION_OPEN},
                        .replayed = ids};
}

static bool run_load(StepReplay *replay, Load *load, Error *error) {
    TicketBook *tickets = &replay->tickets;
    if (tickets->used > 0 && tickets->used == tickets->issued && !step_replay_settle(replay, error)) {
        return false;
    }
    int64_t ticket = tickets_next(tickets, error);
    if (!ticket || !step_replay_note_phases(replay, ticket, load->phases->str, error)) {
        return false;
    }
    Assignment assignment = assignment_for(replay, load, ticket);
    g_auto(Message) work = {{.type = MESSAGE_WORK, .attempt = 1},
                            assignment_encode(&assignment),
                            g_byte_array_free_to_bytes(load->items)};
    load->items = g_byte_array_new();
    bson_reinit(load->ids);
    g_string_truncate(load->phases, 0);
    g_auto(Message) result = unit_run(&work, &(UnitWatch){});
    Report report = report_decode(result.body);
    return !report.error || FAIL(error, ERROR_PERMANENT, "%s", report.error);
}

static bool is_of_partition(const Load *load, Value context) {
    return value_empty(context) ? bson_empty(load->context)
                                : value_identical(context, value_of_bson(load->context));
}

static bool has_room(const Load *load, const StoredReject *reject) {
    int64_t most = load->step->chunk_size ? MIN(load->step->chunk_size, MOST_ITEMS) : MOST_ITEMS;
    return (int64_t)load->phases->len < most && is_of_partition(load, reject->partition) &&
           load->items->len + reject->item.size <= LEAST_COMMIT_BYTES;
}

static bool bind_step(const StepReplay *replay, Load *load, Value context, Error *error) {
    if (load->step && is_of_partition(load, context)) {
        return true;
    }
    bson_destroy(load->context);
    load->context = value_to_bson(context);
    step_definition_destroy(load->step);
    load->step = replay->job ? job_bind_partition(replay->job, replay->index, context, error)
                             : recipe_step(replay->execution, replay->record, context, error);
    return load->step;
}

// What fails again is stored under one of this term's tickets, and so comes after all the others.
static bool is_past_end(const StepReplay *replay, const StoredReject *reject) {
    return value_missing(reject->id) ||
           ticket_execution(value_integer(value_field(reject->id, "ticket"))) >= replay->execution->term;
}

bool step_replay_feed(StepReplay *replay, Error *error) {
    g_auto(RejectReader) reader = {};
    g_auto(Load) load = {.items = g_byte_array_new(), .ids = bson_new(), .phases = g_string_new("")};
    if (!reject_reader_open(&reader, replay->execution, replay->record, error)) {
        return false;
    }
    for (StoredReject reject; reject_reader_next(&reader, &reject, error);) {
        bool ended = is_past_end(replay, &reject);
        if (load.step && load.phases->len > 0 && (ended || !has_room(&load, &reject)) &&
            !run_load(replay, &load, error)) {
            return false;
        }
        if (ended || stop_requested()) {
            return true;
        }
        if (g_strcmp0(reject.phase, skip_phase_name(SKIP_IN_READ)) == 0) {
            replay->unreadable++;
            continue;
        }
        if (!bind_step(replay, &load, reject.partition, error)) {
            return false;
        }
        array_push(load.ids, (uint32_t)load.phases->len, value_to_bson(reject.id));
        g_byte_array_append(load.items, reject.item.data, reject.item.size);
        g_string_append_c(load.phases, g_strcmp0(reject.phase, "write") == 0 ? 'w' : 'p');
    }
    return false;
}
