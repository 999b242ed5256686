// One seed: its job is run undisturbed, then again through a schedule of faults, and both must end alike.
#pragma once

#include "tests/chaos/score.h"

typedef struct {
    int lease_seconds;
    const char *kinds; // a pattern for the names of the faults
} Rules;

// Of the cluster that the seed needs.
int round_members(uint32_t seed);

// Its files go into `folder`. Gives up if the runs end differently. Returns whether anything was odd enough
// to keep the logs for.
bool round_play(uint32_t seed, Rules rules, Cluster *cluster, const char *folder, Score *score);
