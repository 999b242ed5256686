// One value as a cell of CSV or TSV.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

// Null and missing values append nothing. `scratch` is memory to work in. A failure is ERROR_ITEM.
bool cell_append(Buffer *row, Value value, char delimiter, Buffer *scratch, Error *error);
