// A regular file's bytes, read on condition that the file stays as it was at opening. Errors are
// ERROR_PERMANENT, and the caller adds the file's name.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

typedef struct DiskFile DiskFile;

// Where a name from a job file leads. The caller frees it.
char *disk_path(const char *folder, const char *name);

DiskFile *disk_file_open(const char *folder, const char *name, Error *error);
void disk_file_destroy(DiskFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiskFile, disk_file_destroy)

size_t disk_file_size(const DiskFile *file);

// In nanoseconds since 1970.
int64_t disk_file_modified(const DiskFile *file);

// Appends `size` bytes from `offset` on; fewer only at the file's end.
bool disk_file_read(const DiskFile *file, size_t offset, size_t size, Buffer *into, Error *error);

// XXH3 of all bytes, in hexadecimal. The caller frees it.
char *disk_file_hash(const DiskFile *file, Error *error);
