// The peak resident size of each node, which must not follow the size of the source.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

// Appends a Markdown table to the report, unless nothing was chosen. The row `memory` is all of
// `memory-RACE`.
void measure_memory(Track *track, const Choices *choices, GString *report);
