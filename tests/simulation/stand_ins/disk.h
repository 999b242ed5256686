// Stands in for reader_node/output/output_file.c. A reader's crash may lose what it had not synced.
#pragma once

#include <glib.h>
#include <stdint.h>

void disk_open();
void disk_close();

// The most bytes that the reader of this term has had safely on disk.
int64_t disk_synced_by(int64_t term);

// The size of the file under its final name, or -1.
int64_t disk_published_bytes();
