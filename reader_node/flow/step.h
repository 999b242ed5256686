// What all kinds of step have in common: their record, their listeners and their log events.
#pragma once

#include "reader_node/flow/outcome.h"
#include "reader_node/flow/progress.h"

// Runs or resumes the step, and leaves its record in `progress`.
Outcome step_take_turn(Progress *progress, size_t index, size_t memory_bytes);

// Tells of a step that an earlier run has settled, and of those within it.
Outcome step_recall(const Progress *progress, size_t index);
