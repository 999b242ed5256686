// Dates read from text as the server reads them, in milliseconds. `zone` is for text that names none; text
// that does is refused unless `zone` is UTC.
#pragma once

#include "shared/value/verdict.h"
#include "shared/value/zone.h"

#include <stddef.h>

// The common forms of ISO 8601. The server takes many others, which are VERDICT_UNKNOWN.
Verdict date_from_iso(const char *text, size_t length, Zone *zone, int64_t *instant);

// The letters that may follow a `%` in a format.
static const char DATE_PARSING_SPECIFIERS[] = "YmdbBjGVuHMSLzZ%";

// The format has no other specifiers. As on the server, a NUL ends both it and the text.
Verdict date_from_format(const char *text, const char *format, Zone *zone, int64_t *instant);
