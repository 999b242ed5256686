// Finds the values of many dotted paths in one pass over a document.
#pragma once

#include "shared/value/value.h"

typedef struct Picker Picker;

// `paths` is an array of texts. The result serves one thread.
Picker *picker_new(Value paths);
void picker_destroy(Picker *picker);

// One value for each path, valid until the next call. A part of a path may be an array's index. A path that
// leads nowhere gives the top-level field of that very name, as in `Amt. due`, or a missing value.
const Value *picker_pick(Picker *picker, Value document);
