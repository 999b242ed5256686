// The engine alone, beside a bare ZeroMQ proxy.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

// Appends a Markdown table to the report, if the row `engine` was chosen.
void measure_engine(Track *track, const Choices *choices, GString *report);
