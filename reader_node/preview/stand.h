// A worker's bench without a receipt or a destination, for one partition's items or for groups.
#pragma once

#include "reader_node/preview/neighbours.h"
#include "reader_node/preview/sample.h"
#include "shared/pipeline/trace.h"
#include "shared/work/duty.h"
#include "shared/work/hooks.h"

// It starts as `(Stand){}`, and never moves.
typedef struct {
    Assignment assignment;
    Trace trace;
    Hooks *hooks;
    Workbench bench;
} Stand;

// Release the stand after a failure too. For groups, the portion has no partition and holds their partials.
bool stand_open(Stand *stand, const Sample *sample, const Portion *portion, const char *instance,
                Neighbours *neighbours, Error *error);
void stand_release(Stand *stand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stand, stand_release)

// Leaves this item's results alone in the bench's batch, and its way in the trace.
bool stand_take(Stand *stand, guint index, Error *error);
