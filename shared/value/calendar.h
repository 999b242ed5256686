// Dates as people type them, and the instants that they mean in a time zone.
#pragma once

#include "shared/base/error.h"

#include <glib.h>
#include <stdint.h>

// Without an offset it is a reading of the wall clock, which is an instant only once the zone is known.
typedef struct {
    int64_t milliseconds; // since 1970; a wall clock's are counted as if it hung in UTC
    bool wall_clock;
} Moment;

// Year, month and day, then perhaps a time and an offset. Digits past the millisecond are dropped.
bool moment_parse(const char *text, Moment *moment, Error *error);

// A time that the clocks skip is the end of the gap; one that they repeat is its first occurrence.
int64_t moment_instant(Moment moment, GTimeZone *zone);

// "2024-03-01" at the zone's midnight, else ISO 8601 with the offset. The caller frees it.
char *instant_spell(int64_t milliseconds, GTimeZone *zone);

// An Olson name or an offset. The result is a new reference; an error points to `at`.
GTimeZone *zone_find(const char *name, const void *at, Error *error);
