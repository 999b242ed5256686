// Tells from outside, by the receipts and the growing output file, when work goes on.
#pragma once

#include "tests/support/database.h"

typedef struct Progress Progress;

// Of the reader that last took the lease.
int64_t progress_term(mongoc_database_t *repository);

// Notes where the work stands. Units that were issued before `least_term` will not count as work.
Progress *progress_mark(mongoc_database_t *repository, const char *output_folder, int64_t least_term);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

// Takes one look. True once there is new work, and no unit that was in hand at the mark is still where it
// was. So a healthy worker does not hide that a lost one's chunk is waiting.
bool progress_has_resumed(Progress *progress);
