// The file that a step writes. It grows under a temporary name beside its own, and is renamed when it is
// whole.
#pragma once

#include "shared/base/error.h"

#include <glib.h>
#include <stdint.h>

typedef struct OutputFile OutputFile;

// Where `path` grows. `tag` is the same for all runs of a step's instance, and for no other. The caller frees
// it.
char *output_file_temporary_path(const char *path, const char *tag);

// Whether the file could be made and renamed there. Nothing is written.
bool output_file_check(const char *path, Error *error);

// Opens the temporary file with its first `kept` bytes, and makes it and its folders if `kept` is 0. A reader
// that had it before, and is only frozen, can no longer change or publish it. It is ERROR_PERMANENT if it has
// fewer bytes.
OutputFile *output_file_open(const char *path, const char *tag, int64_t kept, Error *error);
void output_file_destroy(OutputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_destroy)

// The bytes that the temporary file has, or -1 if there is none.
int64_t output_file_kept(const char *path, const char *tag);

// After a failure, such as a full disk, the size is what it was.
bool output_file_append(OutputFile *file, GBytes *piece, Error *error);
int64_t output_file_size(const OutputFile *file);

// Makes what has been appended so far durable. One thread may do this while another appends.
bool output_file_sync(OutputFile *file, Error *error);

// Durably renames it over `path`. A file that it replaces passes on its permissions.
bool output_file_publish(OutputFile *file, Error *error);

// Deletes the temporary file, if there is one.
bool output_file_discard(const char *path, const char *tag, Error *error);
