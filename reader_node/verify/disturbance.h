#pragma once

#include "reader_node/verify/subject.h"

// What the job itself does, during or after the step, to the data from which the step is judged, as in "the
// step `purge` changes bank.ledger"; or nullptr. Of tasks it knows only plain commands that write. The caller
// frees it.
char *disturbance_find(const Subject *subject);
