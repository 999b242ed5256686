// What a file's context records of its bytes, so that a job never resumes on other ones.
#pragma once

#include "reader_node/input/disk_file.h"

// Appends `size` and `modified`, and if asked, `hash`.
bool fingerprint_append(bson_t *context, const DiskFile *file, bool with_hash, Error *error);

// With `trust_time`, a file with the same size and time of modification is not read. The caller adds the
// file's name to the error.
bool fingerprint_check(Value context, const DiskFile *file, bool trust_time, Error *error);
