// The text of a job file, and advice on the mistakes that people make in typing it.
#pragma once

#include "reader_node/job/node.h"

// Valid UTF-8 of a bounded size. `what` names the kind of file. The caller frees it.
char *source_text_read(const char *path, const char *what, Error *error);

// Advice if an unquoted text is valid YAML, but surely a slip; else nullptr.
const char *source_text_slip(const char *unquoted);

// What most likely mends a syntax error on that line.
const char *source_text_advice(const char *text, int line);
