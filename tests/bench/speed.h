// Times the contenders of the chosen races.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

// Of an array of doubles, which it sorts.
double median(GArray *seconds);

// Appends a Markdown table to the report, unless nothing was chosen.
void measure_speed(Track *track, const Choices *choices, GString *report);
