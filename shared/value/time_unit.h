// The units in which date operators count.
#pragma once

#include <stdint.h>

typedef enum {
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
} TimeUnit;

// In milliseconds up to an hour, in days up to a week, and then in months.
static const int64_t UNIT_LENGTHS[] = {
    [UNIT_MILLISECOND] = 1,  [UNIT_SECOND] = 1000, [UNIT_MINUTE] = 60'000,
    [UNIT_HOUR] = 3'600'000, [UNIT_DAY] = 1,       [UNIT_WEEK] = 7,
    [UNIT_MONTH] = 1,        [UNIT_QUARTER] = 3,   [UNIT_YEAR] = 12,
};
