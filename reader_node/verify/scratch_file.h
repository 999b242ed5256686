// A file with no name in TMPDIR, which is gone however the process ends.
#pragma once

#include "shared/base/error.h"

// Returns its descriptor, or -1.
int scratch_file_open(Error *error);

// Reports `errno` with the folder and the remedy, and is false.
bool scratch_file_fail(Error *error);
