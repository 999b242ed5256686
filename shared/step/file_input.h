// A step's `read`, if it names a file.
#pragma once

#include "shared/step/file_name.h"

// Its Values and texts lie within the section.
typedef struct {
    FileName name;
    const char *encoding;    // as iconv names it; nullptr for UTF-8, or what a byte order mark says
    Value types;             // a document of type names by column, or missing
    Value columns;           // an array of names for a file with no header, or missing
    Value skip_lines;        // how many lines precede the header, or missing
    const char *date_format; // or nullptr
    const char *timezone;    // nullptr for UTC
    char delimiter;          // or 0
    char decimal_mark;       // or 0
    bool plain_quotes;       // `quotes: false`
    Value step; // the whole definition, for a check of the fields that it reads; the caller sets it, or not
} FileInput;

// Checks the section's keys too. The result starts as zeros.
bool file_input_read(Value read, FileInput *input, Error *error);

// The format and the settings that decide what a file's records are, without the path. It is part of a step's
// identity, so later releases must give the same text. The caller frees it.
char *file_input_describe(const FileInput *input);
