// The thread that stores the checkpoint as the work goes on, so that the database never holds up heartbeats.
#pragma once

#include "reader_node/step/shift.h"

typedef struct Scribe Scribe;

Scribe *scribe_new(const Shift *shift);
void scribe_destroy(Scribe *scribe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scribe, scribe_destroy)

// False if it has failed.
bool scribe_check(Scribe *scribe, Error *error);

// About how many items the step reads in all; 0 while that is not known.
int64_t scribe_estimate(const Scribe *scribe);
