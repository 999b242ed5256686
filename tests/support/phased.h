// A small grouping job that goes through every phase, with several commits in each.
#pragma once

#include "tests/support/tally.h"

constexpr Duty PHASE_DUTIES[] = {DUTY_FOLD, DUTY_COMBINE, DUTY_MERGE, DUTY_PUBLISH};
constexpr int PHASED_GROUPS = 6;
// Each run of two items has a low and a high key, so all runs overlap, and this many must be combined.
constexpr int COMBINED_ITEMS = 1040;

// Fills the source and the target, starts a broker, and returns the job.
const char *phased_job(Fixture *fixture, int items);

// As assert_tallied. The job has combined its runs if it had enough, and has published in batches.
void assert_ends_undisturbed(Fixture *fixture, Process *reader);
