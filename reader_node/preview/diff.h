// Prints how one document differs from another, a field a line:
//
//     kept: "x"
//   - removed: 1 (int)
//   + added.by.path: 1.10 (decimal)
//   ~ changed: "7" (string) -> 7 (long)
#pragma once

#include "shared/value/value.h"

// `before` is missing if every field is new. Without `context`, it leaves out the fields that are kept.
void diff_print(Value before, Value after, bool context);
