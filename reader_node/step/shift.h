// One phase's work in one execution: what its threads share.
#pragma once

#include "reader_node/delivery/tickets.h"
#include "reader_node/step/intake.h"
#include "reader_node/step/step_run.h"

typedef struct {
    const StepRun *run;
    const char *phase;
    Plan *plan;
    TicketBook *tickets;
    Intake *intake;
    bson_t *job_context; // copies, for the assignment
    bson_t *step_context;
    bson_t *projection;
    Assignment assignment; // what all its units share
} Shift;

// `level` is that of the partial groups that it reads.
Shift shift_new(Intake *intake, const char *phase, int64_t level, TicketBook *tickets);
void shift_release(Shift *shift);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shift, shift_release)

// The step's counts with the plan's.
Counts shift_step_counts(const Shift *shift);

// Whether the reader reads the items and sends them, rather than the workers. It does for a file's pieces,
// which are needed in source order.
bool shift_carries_items(const Shift *shift);
