// A receipt tells how many of its items were taken, and what became of them. They had been read before, so
// they only move from the step's skips to its other counts. The record's `replayed_through` is the last
// ticket that is counted.
#include "reader_node/replay/step_replay.h"

bool step_replay_note_phases(const StepReplay *replay, int64_t ticket, const char *phases, Error *error) {
    bson_t *id = BCON_NEW("_id", "{", "plan", BCON_UTF8(replay->plan), "ticket", BCON_INT64(ticket), "}");
    return store_update(replay->tickets.receipts, id, BCON_NEW("$set", "{", "phases", BCON_UTF8(phases), "}"),
                        UPDATE_MATCHING, error) >= 0;
}

static void move_counts(Counts *step, Counts taken, const char *phases) {
    for (int64_t number = 0; phases && number < taken.read && phases[number]; number++) {
        --*(phases[number] == 'w' ? &step->write_skips : &step->process_skips);
    }
    taken.read = 0;
    counts_add(step, &taken);
}

static bool count_receipts(StepReplay *replay, const bson_t *record, const GPtrArray *receipts,
                           Error *error) {
    Counts counts = counts_from(value_field(value_of_bson(record), "counts"));
    Counts taken = replay->counts;
    int64_t through = value_integer(value_field(value_of_bson(record), "replayed_through"));
    for (guint index = 0; index < receipts->len; index++) {
        Receipt receipt = receipt_from(receipts->pdata[index]);
        // A successor's are not void yet.
        if (receipt.ticket > through && ticket_execution(receipt.ticket) <= replay->execution->term) {
            move_counts(&counts, receipt.counts,
                        value_text(value_field(value_of_bson(receipts->pdata[index]), "phases")));
            counts_add(&taken, &receipt.counts);
            through = receipt.ticket;
        }
    }
    bson_t *fields = step_outcome_fields(STATUS_COMPLETED, nullptr, &counts);
    counts_append_to(fields, &counts);
    BSON_APPEND_INT64(fields, "replayed_through", through);
    bool stored = step_record_amend(replay->execution, step_record_name(record), fields, error);
    replay->counts = stored ? taken : replay->counts;
    return stored;
}

bool step_replay_settle(StepReplay *replay, Error *error) {
    TicketBook *tickets = &replay->tickets;
    const char *name = step_record_name(replay->record);
    tickets->used = tickets->issued;
    tickets->spares_own = true;
    // The term is stamped first, so that an earlier replay that wakes cannot count between the two reads.
    g_autoptr(bson_t) record =
        step_record_amend(replay->execution, name, bson_new(), error) && tickets_void(tickets, error)
            ? step_record_read(replay->execution, name, error)
            : nullptr;
    g_autoptr(GPtrArray) receipts =
        record ? store_find(tickets->receipts, filter_id_prefix("plan", replay->plan),
                            BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}"), error)
               : nullptr;
    return receipts && count_receipts(replay, record, receipts, error) &&
           tickets_delete(tickets, nullptr, error);
}
