// One phase's work in one execution: what its threads share.
#pragma once

#include "reader_node/delivery/tickets.h"
#include "reader_node/step/step_run.h"

typedef struct {
    const StepRun *run;
    const char *phase;
    Plan *plan;
    TicketBook *tickets;
    Assignment assignment; // what all its units share
} Shift;

// `level` is that of the partial groups that it reads.
Shift shift_new(const StepRun *run, const char *phase, int64_t level, Plan *plan, TicketBook *tickets);

// The step's counts with the plan's. Only some of a later phase's are the step's: its items are not the
// source's.
Counts shift_step_counts(const Shift *shift);

// Whether the reader reads the items and sends them, rather than the workers.
bool shift_carries_items(const Shift *shift);
