// A file in memory, read as the reader and the workers do between them.
#pragma once

#include "shared/step/file_input.h"

typedef struct {
    GByteArray *documents; // end to end, the bad records' too
    GString *faults;       // each with its place
    guint count;
    bool failed;
} Reading;

void reading_release(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_release)

// `read` is a step's section, as for json(). The decoder first sees `view` bytes for each slab. Requires that
// `cut` and `parse` agree, and that the documents are well-formed.
Reading read_in_slabs(const char *read, GBytes *file, size_t view, int64_t most_records);
