// What a step costs that has nothing to do, in bare writes to the database.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

// Appends a Markdown table to the report, unless the rows `flow-*` or Chunkline were left out.
void measure_flows(Track *track, const Choices *choices, GString *report);
