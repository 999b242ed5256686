// A cell as a BSON value of its column's type.
#pragma once

#include "shared/file/csv/layout.h"
#include "shared/value/zone.h"

// What a value may take beyond the size of its cell.
constexpr size_t MAX_CELL_GROWTH = 16;

typedef struct {
    bson_type_t type;
    size_t size;
    const char *fault; // what is wrong, as the end of a sentence about the cell; or nullptr
} Converted;

Converted cell_convert(const Cell *cell, const Column *column, const Layout *layout, Zone *zone, uint8_t *to);
