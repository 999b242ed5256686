// Text as a cell of CSV or TSV: quoted where it must be, and never a spreadsheet's formula.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

static inline void append_byte(Buffer *row, char byte) {
    *buffer_extend(row, 1) = (uint8_t)byte;
}

// Text that is not UTF-8 is ERROR_ITEM.
bool text_cell_append(Buffer *row, const char *text, size_t length, char delimiter, Error *error);
