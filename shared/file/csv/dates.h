// Dates as spreadsheets spell them.
#pragma once

#include "shared/file/csv/rows.h"
#include "shared/value/zone.h"

// The text has no spaces at its ends, and `format` may be nullptr. It gives nullptr, or what is wrong as the
// end of a sentence about the cell.
const char *csv_date(Span text, const char *format, Zone *zone, int64_t *instant);

// The `date_format` for a layout of Go's, as in mongoimport's `at.date(2006-01-02)`; or nullptr if there is
// none. The caller frees it.
char *csv_format_of_go_layout(const char *layout);
