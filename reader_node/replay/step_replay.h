// The replay of one step: what its parts share.
#pragma once

#include "reader_node/delivery/tickets.h"
#include "reader_node/repository/step_record.h"

typedef struct {
    const Execution *execution;
    const bson_t *record;
    TicketBook tickets; // of all the step's replays; it owns its `target_lease`
    char *plan;         // holds the book's
    const Job *job;     // the corrected one, or nullptr
    size_t index;       // of the step in that job
    Counts counts;      // of the items that have been taken again
    int64_t unreadable; // records of a file that never became items, and so stay as they are
} StepReplay;

// Fails with ERROR_USAGE, the reason and what to do instead if the step's rejects cannot be replayed. It
// takes the lease on a rebuild's target.
bool step_replay_admit(StepReplay *replay, Error *error);

// Notes on a blank receipt, with one letter for each item, in which phase it had been skipped.
bool step_replay_note_phases(const StepReplay *replay, int64_t ticket, const char *phases, Error *error);

// Voids the tickets, and moves what their receipts say into the step's counts, once.
bool step_replay_settle(StepReplay *replay, Error *error);

// Takes each reject of an earlier term again, until a stop is asked for. It is to be settled afterwards.
bool step_replay_feed(StepReplay *replay, Error *error);
