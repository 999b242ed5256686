// Whether a far larger source keeps the rate and the memory of the usual one.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

// Appends a Markdown table to the report, unless nothing was chosen.
void measure_scale(Track *track, const Choices *choices, GString *report);
