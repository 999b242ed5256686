// What the two readers of date_text.h share: a cursor in NUL-terminated text, and the parts found so far.
#pragma once

#include "shared/value/date_text.h"

constexpr int64_t NOT_READ = -1;

typedef struct {
    const char *rest;
    int64_t year;
    int64_t month;
    int64_t day;
    int64_t hour;
    int64_t minute;
    int64_t second;
    int64_t microsecond;
    bool zoned;
    int32_t offset; // seconds ahead of UTC
} Reading;

// At midnight of no date.
static inline Reading reading_start(const char *text) {
    return (Reading){text, .year = NOT_READ, .month = NOT_READ, .day = NOT_READ};
}

// Steps over `sign` if it is next.
static inline bool reading_skip(Reading *reading, char sign) {
    bool found = *reading->rest == sign;
    reading->rest += found;
    return found;
}

// Takes up to `most` digits, and returns how many.
int reading_digits(Reading *reading, int most, int64_t *number);

// `Z`, `UTC`, `GMT`, `+09`, `+0900` or `+09:00`. It is false for anything else.
bool reading_zone(Reading *reading);

bool reading_has_valid_time(const Reading *reading);

// Refuses a date that is incomplete or that no calendar has.
Verdict reading_finish(const Reading *reading, Zone *zone, int64_t *instant);
