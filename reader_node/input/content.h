// A file as its decoder sees it: gunzipped, in UTF-8, and without a byte order mark. It is read forwards,
// through a window. The caller adds the file's name to an error.
#pragma once

#include "reader_node/input/disk_file.h"
#include "shared/file/decoder.h"

typedef struct Content Content;

// `file` outlives it.
Content *content_open(const FileInput *input, const DiskFile *file, Error *error);
void content_destroy(Content *content);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Content, content_destroy)

// The next `size` bytes, or all that are left. They are valid until the next call.
bool content_peek(Content *content, size_t size, Slab *slab, Error *error);

// Moves past the first `size` bytes of the last peek, and returns them.
GBytes *content_take(Content *content, size_t size);

bool content_skip(Content *content, size_t size, Error *error);

// Fails if a gzip stream is damaged or cut short. Nothing can be read afterwards.
bool content_check_rest(Content *content, Error *error);

// About what share of the file lies behind, from 0 to 1.
double content_progress(const Content *content);
