// The file that a step's `read` or `write` names.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

typedef enum {
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSONL,
    FORMAT_JSON,
    FORMAT_BSON,
} FileFormat;

typedef struct {
    const char *path; // as the job file has it, within the section; nullptr if that names no file
    FileFormat format;
    bool gzipped;
} FileName;

// From the keys `file` and `format`.
bool file_name_read(Value section, FileName *name, Error *error);

const char *file_format_name(FileFormat format);

static inline bool file_format_is_table(FileFormat format) {
    return format == FORMAT_CSV || format == FORMAT_TSV;
}
