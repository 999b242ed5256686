// A step's `write`, if it names a file.
#pragma once

#include "shared/step/file_name.h"

// Its Values and texts lie within the section.
typedef struct {
    FileName name;
    Value fields; // an array of dotted paths, or missing
    char delimiter;
    bool byte_order_mark;
} FileOutput;

// Checks the section's keys too. The result starts as zeros.
bool file_output_read(Value write, FileOutput *output, Error *error);

// The format and the settings that decide the file's bytes, without the path. It is part of a step's
// identity, so later releases must give the same text. The caller frees it.
char *file_output_describe(const FileOutput *output);
