// A step that reads `$Amount` where the header says `amount` would get a missing value, and no error.
#pragma once

#include "shared/file/csv/layout.h"

// Fails if the step's definition reads a field that differs from a column only in letter case or spaces. It
// follows `process` for as long as the documents keep the file's shape.
bool mentions_check(Value step, const Layout *layout, Error *error);
