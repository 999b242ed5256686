// One try at a unit, from the claim on: tray after tray, each committed in one window of items or in several.
#pragma once

#include "shared/mongo/retry.h"
#include "shared/work/duty.h"
#include "shared/work/hooks.h"
#include "shared/work/screen.h"
#include "shared/work/shares.h"
#include "shared/work/trail.h"
#include "shared/work/unit.h"

// What lasts from one try to the next.
typedef struct {
    const Message *work;
    UnitWatch *watch;
    Assignment assignment;
    StepDefinition *step;
    Pipeline *pipeline;
    Hooks *hooks;
    const DutyMethods *duty;
    Connection *target;
    Retry retry;
    Counts committed;
    bson_t *collected; // an array, up to the last commit
    Shares shares;
    int64_t rollbacks; // that the receipt does not have yet
    bool given_back;
    int64_t allowed_read; // the count of items at which its allowance ends; 0 before the first claim
    int64_t timed_until;  // in microseconds
    guint window;      // the most items in the next commit: few after trouble, and twice as many after each
                       // success; 0 for the default
    Screen *screen;    // once it has met a duplicate key, or for a sharded target
    bool knows_origin; // that the connection of its look-ups leads to the step's source

    // On PATH_RETURN, its first commit ends the unit's turn with these:
    GBytes *piece;
    bson_t *rejects;
    bson_t *reached; // nullptr if nothing of the unit is left
} Unit;

typedef struct {
    Unit *unit;
    Client client;
    Claim claim;
    Trail trail;
    Workbench bench;
    Buffer start; // holds the bench's
    Tray tray;
    int64_t tray_number; // of its first item, among the unit's
    Value after;         // the item that follows the tray; missing at the unit's end
    guint first;         // the window
    guint end;
    bson_t *collected; // the unit's, with the window's
    bool refused;      // it was the write of the results that failed
} Pass;

// Books the time since the last call. It reads the clock, so it is for batches and not for items.
void unit_spend(Unit *unit, TimeKind kind);

static inline bool unit_is_allowed_more(const Unit *unit, const Counts *counts) {
    return unit->assignment.allowance == 0 || counts->read < unit->allowed_read;
}

// `contested` is as for claim_take.
bool pass_run(Unit *unit, bool contested, Error *error);

// Puts the window's items on the bench. It ends the window early if the bench is full.
bool window_take(Pass *pass, Error *error);

// Empties the bench back to the last commit. Only a duty that gives results can be taken again.
void window_rewind(Pass *pass);

bool window_skip(Pass *pass, guint index, SkipPhase phase, const char *reason, Error *error);

typedef enum {
    COMMIT_DONE,
    COMMIT_AGAIN, // rolled back, and the tray or the window now leaves out what was at fault
    COMMIT_FAILED,
} CommitOutcome;

// Writes what is on the bench, with the receipt.
CommitOutcome window_commit(Pass *pass, Error *error);

// Whether items are read again before they are written over.
bool pass_is_in_place(const Pass *pass);

// Tells the scripts of the window that is about to commit, and adds what they collect to the pass's.
bool window_conclude(Pass *pass, Error *error);
