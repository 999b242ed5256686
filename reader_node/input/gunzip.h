// The bytes within a gzip file, of one member or several.
#pragma once

#include "reader_node/input/disk_file.h"

typedef struct Gunzip Gunzip;

// `file` outlives it.
Gunzip *gunzip_new(const DiskFile *file);
void gunzip_destroy(Gunzip *gunzip);

// Appends `size` bytes; fewer only at the end, and after the last checksum has been found right.
bool gunzip_read(Gunzip *gunzip, size_t size, Buffer *into, Error *error);

// How many of the file's own bytes are used up.
size_t gunzip_consumed(const Gunzip *gunzip);
