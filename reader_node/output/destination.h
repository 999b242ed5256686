// The place of a file that a step writes: where its name leads, its folder, and the file that is there now.
#pragma once

#include "shared/base/error.h"

#include <sys/types.h>

// Reports `errno`, as in "cannot write out/a.csv: No space left on device", and is false.
bool fail_with_errno(Error *error, const char *activity, const char *path);

// Where `path` leads if it is a symbolic link, even one to nothing yet; else `path`. The caller frees it.
char *destination_resolve(const char *path);

// Whether a file could be renamed to where `path` leads. Nothing is written.
bool destination_check(const char *path, Error *error);

// Durably makes the folders that are missing above `path`.
bool destination_make_folders(const char *path, Error *error);

// Makes the names in the folder of `path` durable.
bool destination_sync_folder(const char *path, Error *error);

// Gives an open file the owner, group, access list and mode of the file at `path`, if there is one, and the
// `extra` mode bits.
bool destination_pass_permissions(const char *path, int descriptor, mode_t extra, Error *error);
