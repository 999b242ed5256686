// The records of a file that a step writes, each as a document of one field that holds its bytes: `header`
// for the row of names, else `record`.
#pragma once

#include "shared/source/source.h"
#include "shared/step/file_output.h"

// A file that does not exist has no records. `output` outlives the source.
Source *exported_open(const FileOutput *output, const char *path, Error *error);

// Makes the buffer hold the document of one record, with its line break if it has one.
Value exported_record(Buffer *buffer, bool is_header, const uint8_t *bytes, size_t size);

// The same for the header that the file should have; missing if its format has none.
Value exported_header(Buffer *buffer, const FileOutput *output);

// Appends such a document's field for people to read: as text, or from a BSON file as a document.
void exported_describe(bson_t *line, const FileOutput *output, Value record);
