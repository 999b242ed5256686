#include "shared/value/date_reading.h"

#include "shared/value/civil.h"
#include "shared/value/date_steps.h"

#include <glib.h>

int reading_digits(Reading *reading, int most, int64_t *number) {
    int count = 0;
    for (*number = 0; count < most && g_ascii_isdigit(*reading->rest); count++) {
        *number = (*number * 10) + (*reading->rest++ - '0');
    }
    return count;
}

static bool read_offset(Reading *reading, int sign) {
    int64_t hours = 0;
    int64_t minutes = 0;
    if (reading_digits(reading, 2, &hours) != 2) {
        return false;
    }
    bool has_minutes = reading_skip(reading, ':') || g_ascii_isdigit(*reading->rest);
    if (has_minutes && reading_digits(reading, 2, &minutes) != 2) {
        return false;
    }
    reading->offset = (int32_t)((hours * 60) + minutes) * 60 * sign;
    return hours <= 24 && minutes < 60 && !g_ascii_isdigit(*reading->rest) && *reading->rest != ':';
}

bool reading_zone(Reading *reading) {
    reading->zoned = true;
    if (*reading->rest == '+' || *reading->rest == '-') {
        return read_offset(reading, *reading->rest++ == '-' ? -1 : 1);
    }
    const char *name = reading->rest;
    while (g_ascii_isalnum(*reading->rest) || (*reading->rest && strchr("/_+-", *reading->rest))) {
        reading->rest++;
    }
    reading->offset = 0;
    if (reading->rest == name + 3) {
        return g_ascii_strncasecmp(name, "UTC", 3) == 0 || g_ascii_strncasecmp(name, "GMT", 3) == 0;
    }
    return reading->rest == name + 1 && g_ascii_toupper(*name) == 'Z';
}

bool reading_has_valid_time(const Reading *reading) {
    return reading->hour < 24 && reading->minute < 60 && reading->second < 60;
}

Verdict reading_finish(const Reading *reading, Zone *zone, int64_t *instant) {
    if (reading->year < 0 || reading->month < 1 || reading->month > 12 || reading->day < 1 ||
        !reading_has_valid_time(reading) || (reading->zoned && !zone_is_utc(zone))) {
        return VERDICT_REFUSED;
    }
    int64_t day = civil_month_start(reading->year, reading->month) + reading->day - 1;
    int64_t wall =
        (day * SECONDS_PER_DAY) + (reading->hour * 3600) + (reading->minute * 60) + reading->second;
    return taken_if(day < civil_month_start(reading->year, reading->month + 1) &&
                    date_of_reading(wall - reading->offset, reading->microsecond, zone, instant));
}
