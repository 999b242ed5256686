// Times `chunkline verify` against the job that it checks.
#pragma once

#include "tests/bench/choices.h"
#include "tests/bench/track.h"

void measure_verification(Track *track, const Choices *choices, GString *report);
