// The columns' names and types, from a header or `columns`, and from `types`.
#pragma once

#include "shared/file/csv/layout.h"

// Whether the row has a cell for every name in `types`.
bool header_has_types(const Row *row, Dialect dialect, Value types);

// Fills in the layout's columns and `has_id`. `row` is nullptr with `columns`. Their texts go into `texts`.
bool header_read(const FileInput *input, const Row *row, Layout *layout, GStringChunk *texts, Error *error);
