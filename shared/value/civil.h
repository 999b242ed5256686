// The Gregorian calendar over the whole range of a BSON date, of which GLib's covers the years 1 to 9999.
// Days count from 1970-01-01.
#pragma once

#include <stdint.h>

constexpr int64_t SECONDS_PER_DAY = 86'400;
constexpr int64_t DAYS_PER_400_YEARS = 146'097;
constexpr int64_t FIRST_DAY_AFTER_SUNDAY = 4; // day 0 was a Thursday

extern const char *const MONTH_NAMES[12];

typedef struct {
    int64_t year; // 0 comes before 1
    int month;
    int day;
} CivilDate;

typedef enum {
    PART_YEAR,
    PART_MONTH,
    PART_DAY_OF_MONTH,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND,
    PART_DAY_OF_YEAR,
    PART_DAY_OF_WEEK, // Sunday is 1
    PART_WEEK,        // week 1 starts on the year's first Sunday
    PART_ISO_WEEK_YEAR,
    PART_ISO_WEEK,
    PART_ISO_DAY_OF_WEEK, // Monday is 1
} DatePart;

// Both round down, also before 1970. The divisor is positive.
static inline int64_t floor_divide(int64_t number, int64_t divisor) {
    return (number / divisor) - (number % divisor < 0);
}

static inline int64_t floor_remainder(int64_t number, int64_t divisor) {
    int64_t remainder = number % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

CivilDate civil_date(int64_t day);

// The first day of a month, which may lie outside 1 to 12.
int64_t civil_month_start(int64_t year, int64_t month);

// The day of an ISO 8601 week date, whose week and day may lie outside their ranges. Monday is 1.
int64_t civil_iso_day(int64_t year, int64_t week, int64_t day);

// What a clock that is `offset` seconds ahead of UTC shows at an instant.
int64_t civil_part(DatePart part, int64_t milliseconds, int32_t offset);
