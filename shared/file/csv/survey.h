// Finds the delimiter and the header from the first rows of a file.
#pragma once

#include "shared/file/csv/rows.h"

typedef struct {
    Dialect dialect;
    Mark header;        // of the header or, with `columns`, of the first row
    size_t usual_cells; // what most rows below the header have
    bool empty;         // the head has no row at all
} Survey;

// `row` is for scratch, and has room for MAX_COLUMNS.
bool survey_take(const FileInput *input, Slab head, Row *row, Survey *survey, Error *error);

// Reads the next row that is whole and not blank, whose place is `*start`, and moves `*mark` past it.
bool head_next_row(Slab head, Dialect dialect, Row *row, Mark *mark, Mark *start);
