// Numbers as spreadsheets spell them. The text has no spaces at its ends.
#pragma once

#include "shared/file/csv/rows.h"
#include "shared/value/decimal.h"

typedef struct {
    char mark; // before the fraction; 0 if either may be
    bool sure; // the job, or a cell such as `1,234.5`, shows that the other sign groups thousands
} Notation;

// Each gives nullptr, or what is wrong as the end of a sentence about the cell.
const char *csv_whole(Span text, Notation notation, int64_t *whole);
const char *csv_double(Span text, Notation notation, double *real);
const char *csv_decimal(Span text, Notation notation, Decimal *decimal);

// The decimal mark with which alone the text is a number, or 0.
char csv_mark_shown(Span text);

// With either mark.
bool csv_is_number(Span text);
