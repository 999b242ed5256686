// What a run came to, as lines of text that another run must match.
#pragma once

#include "tests/chaos/cluster.h"

// The item counts, every collection's indexes and documents, the output folder's files, and the rejects.
// Gives up if the run has left something behind. The caller frees it.
char *outcome_describe(const Cluster *cluster, const char *folder, const char *output_folder);

// Gives up at the first line that differs.
void outcome_compare(const char *undisturbed, const char *disturbed);
