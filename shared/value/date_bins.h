// Time cut into bins, as `$dateTrunc` cuts it. They count from the start of the year 2000 in the zone. Those
// of hours and less have a fixed length; those of days and more start at midnight.
#pragma once

#include "shared/value/time_unit.h"
#include "shared/value/zone.h"

// Set the first four fields, then call date_bins_reset.
typedef struct {
    TimeUnit unit;
    int64_t size;   // units in a bin, at least 1
    int week_start; // days after Sunday
    Zone zone;
    ZoneSpan origin;
    struct {
        int64_t from; // the seconds that are known to lie in the bin
        int64_t until;
        int64_t start;
    } recent;
} DateBins;

void date_bins_reset(DateBins *bins);

// The start of an instant's bin, both in milliseconds. It fails where the server's arithmetic overflows.
bool date_bins_find(DateBins *bins, int64_t instant, int64_t *start, Error *error);
