// CSV text through the decoder, with the outcome as text that a test can compare.
#pragma once

#include "shared/file/decoder.h"

// `step` is a step's definition as for `json`. The outcome has a line for each record: the document, as in
// `a=1 b='x'`, or `bad LINE:COLUMN reason`. An error is a last line that starts with `error`.
char *csv_outcome(const char *step, const char *text, size_t size);

// `settings` are more keys of `read`, as in `'delimiter': ';'`.
void assert_csv(const char *settings, const char *text, const char *outcome);
void assert_csv_says(const char *settings, const char *text, const char *part);
