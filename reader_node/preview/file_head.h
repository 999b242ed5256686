// The first records of one of a step's files, cut and parsed as in a run.
#pragma once

#include "reader_node/step/survey.h"
#include "shared/work/tray.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tray, tray_release)

// `context` is the file's partition's. It takes up to `most` records, or with 0 about a chunk of them.
// `*share` is how much of the file they are, from 0 to 1.
bool file_head_read(const Survey *survey, Value context, int64_t most, const char *id_seed, Tray *tray,
                    double *share, Error *error);
