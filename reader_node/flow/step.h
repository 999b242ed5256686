// What all kinds of step have in common: their record, their listeners and their log events.
#pragma once

#include "reader_node/flow/outcome.h"
#include "reader_node/flow/standing.h"

// Runs or resumes the step, and leaves its record in `standing`.
Outcome step_take_turn(Standing *standing, size_t index, size_t memory_bytes);

// Tells of a step that an earlier run has settled, and of those within it.
Outcome step_recall(const Standing *standing, size_t index);
