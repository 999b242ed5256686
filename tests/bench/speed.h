// Times the contenders of the chosen races, and weighs their CPU time and memory.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

// Of an array of doubles, which it sorts.
double median(GArray *seconds);

// Appends Markdown tables to the report, unless nothing was chosen.
void measure_speed(Track *track, const Choices *choices, GString *report);
