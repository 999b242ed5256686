#include "shared/value/date_steps.h"

#include "shared/value/civil.h"

#include <glib.h>
#include <stdckdint.h>

// Beyond these no result is a date, and within them nothing overflows on the way.
constexpr int64_t MAX_CALENDAR_AMOUNT = 250'000'000'000;
constexpr int64_t MAX_WALL = INT64_MAX / 500;

static bool join(int64_t second, int64_t millisecond, int64_t *instant) {
    return !ckd_mul(instant, second, 1000) && !ckd_add(instant, *instant, millisecond);
}

static int64_t days_in_months(int64_t from_day, int64_t months) {
    CivilDate date = civil_date(from_day);
    int64_t same_day = civil_month_start(date.year, date.month + months) + date.day - 1;
    int64_t last_day = civil_month_start(date.year, date.month + months + 1) - 1;
    return MIN(same_day, last_day) - from_day;
}

bool date_add(int64_t instant, TimeUnit unit, int64_t amount, Zone *zone, int64_t *sum) {
    if (unit == UNIT_MILLISECOND) {
        return !ckd_add(sum, instant, amount);
    }
    int64_t second = floor_divide(instant, 1000);
    int64_t millisecond = floor_remainder(instant, 1000);
    if (unit < UNIT_DAY || amount == 0) {
        int64_t step = 0;
        return !ckd_mul(&step, amount, UNIT_LENGTHS[unit] / 1000) && !ckd_add(&second, second, step) &&
               join(second, millisecond, sum);
    }
    if (amount < -MAX_CALENDAR_AMOUNT || amount > MAX_CALENDAR_AMOUNT) {
        return false;
    }
    ZoneSpan span = zone_span(zone, second);
    int64_t wall = second + span.offset;
    int64_t length = amount * UNIT_LENGTHS[unit];
    int64_t days = unit <= UNIT_WEEK ? length : days_in_months(floor_divide(wall, SECONDS_PER_DAY), length);
    wall += days * SECONDS_PER_DAY;
    return ABS(wall) < MAX_WALL && join(zone_instant(zone, wall, span.daylight), millisecond, sum);
}

// The number of the unit, a second or more, in which a reading of the clocks lies.
static int64_t ordinal(int64_t wall, TimeUnit unit, int week_start) {
    if (unit < UNIT_DAY) {
        return floor_divide(wall, UNIT_LENGTHS[unit] / 1000);
    }
    int64_t day = floor_divide(wall, SECONDS_PER_DAY);
    if (unit <= UNIT_WEEK) {
        return floor_divide(day + FIRST_DAY_AFTER_SUNDAY - week_start, UNIT_LENGTHS[unit]);
    }
    CivilDate date = civil_date(day);
    return floor_divide((date.year * 12) + date.month - 1, UNIT_LENGTHS[unit]);
}

bool date_difference(int64_t start, int64_t end, TimeUnit unit, int week_start, Zone *zone, int64_t *count) {
    if (unit == UNIT_MILLISECOND) {
        return !ckd_sub(count, end, start);
    }
    int64_t from = floor_divide(start, 1000);
    int64_t until = floor_divide(end, 1000);
    int32_t offset_before = zone_span(zone, from).offset;
    int32_t offset_after = zone_span(zone, until).offset;
    *count =
        ordinal(until + offset_after, unit, week_start) - ordinal(from + offset_before, unit, week_start);
    if (unit < UNIT_DAY) {
        // Whole units that the clocks skipped or repeated.
        *count -= (offset_after - offset_before) / (UNIT_LENGTHS[unit] / 1000);
    }
    return true;
}

bool date_of_reading(int64_t wall, int64_t microseconds, Zone *zone, int64_t *instant) {
    if (ckd_add(&wall, wall, floor_divide(microseconds, 1'000'000)) || wall < -MAX_WALL || wall > MAX_WALL) {
        return false;
    }
    // The server starts from 1970 here, which decides between the occurrences of a repeated reading.
    int64_t second = zone_instant(zone, wall, zone_span(&(Zone){.rules = zone->rules}, 0).daylight);
    int64_t fraction = floor_remainder(microseconds, 1'000'000);
    // The server cuts a part of a millisecond toward 1970.
    return join(second, (fraction + (second < 0 ? 999 : 0)) / 1000, instant);
}
