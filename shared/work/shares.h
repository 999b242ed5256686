// A bundle is one unit for several small partitions. This tells which of its counts belong to which of them.
// For any other unit it does nothing.
#pragma once

#include "shared/step/assignment.h"

typedef struct {
    const char *field; // as in position.h
    GArray *starts;    // the least Value of each partition but the first; nullptr if there is no bundle
    GArray *marks;     // the unit's Counts on passing each of those
    guint committed;   // of the marks
} Shares;

Shares shares_new(Value bundle, const char *field);
void shares_release(Shares *shares);

// Goes on from a receipt's list, which may be missing.
void shares_resume(Shares *shares, Value list);

// Whether a partition ends before the item. A missing item stands for the unit's end.
bool shares_end_before(const Shares *shares, Value item);

// Ends all that do, with the unit's counts so far.
void shares_reach(Shares *shares, Value item, const Counts *counts);

void shares_commit(Shares *shares);

// Back to the last commit.
void shares_rewind(Shares *shares);

// An array of the counts of each partition so far. They add up to the unit's `counts`.
bson_t *shares_list(const Shares *shares, const Counts *counts);
