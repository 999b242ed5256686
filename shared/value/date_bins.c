#include "shared/value/date_bins.h"

#include "shared/value/civil.h"

#include <glib.h>
#include <inttypes.h>
#include <stdckdint.h>

constexpr int64_t ORIGIN_YEAR = 2000;
constexpr int64_t ORIGIN_DAY = 10'957; // a Saturday
constexpr int64_t MAX_CALENDAR_BIN = 100'000'000'000;

typedef struct {
    int64_t from;
    int64_t until;
} Days;

void date_bins_reset(DateBins *bins) {
    bins->origin = zone_span(&bins->zone, ORIGIN_DAY * SECONDS_PER_DAY);
    bins->recent.from = bins->recent.until = 0;
}

static bool overflow(Error *error) {
    return FAIL(error, ERROR_ITEM, "the bin does not fit in the range of dates");
}

static bool find_fixed(const DateBins *bins, int64_t instant, int64_t *start, Error *error) {
    int64_t origin = ((ORIGIN_DAY * SECONDS_PER_DAY) - bins->origin.offset) * 1000;
    int64_t length = 0;
    int64_t distance = 0;
    if (ckd_mul(&length, bins->size, UNIT_LENGTHS[bins->unit]) || ckd_sub(&distance, instant, origin) ||
        ckd_sub(start, instant, floor_remainder(distance, length))) {
        return overflow(error);
    }
    return true;
}

static Days bin_around(const DateBins *bins, int64_t day) {
    int64_t length = bins->size * UNIT_LENGTHS[bins->unit];
    if (bins->unit <= UNIT_WEEK) {
        int64_t origin = ORIGIN_DAY + (bins->unit == UNIT_WEEK ? (bins->week_start + 1) % 7 : 0);
        int64_t first = day - floor_remainder(day - origin, length);
        return (Days){first, first + length};
    }
    CivilDate date = civil_date(day);
    int64_t month = date.month - floor_remainder(((date.year - ORIGIN_YEAR) * 12) + date.month - 1, length);
    return (Days){civil_month_start(date.year, month), civil_month_start(date.year, month + length)};
}

static bool remember_bin(DateBins *bins, int64_t second, Error *error) {
    if (bins->size > MAX_CALENDAR_BIN) {
        return FAIL(error, ERROR_ITEM, "a bin may have at most %" PRId64 " units of a day or more",
                    MAX_CALENDAR_BIN);
    }
    ZoneSpan span = zone_span(&bins->zone, second);
    Days days = bin_around(bins, floor_divide(second + span.offset, SECONDS_PER_DAY));
    int64_t start = 0;
    if (ckd_mul(&start, zone_instant(&bins->zone, days.from * SECONDS_PER_DAY, bins->origin.daylight),
                1000)) {
        return overflow(error);
    }
    bins->recent.from = MAX(span.from, (days.from * SECONDS_PER_DAY) - span.offset);
    bins->recent.until = MIN(span.until, (days.until * SECONDS_PER_DAY) - span.offset);
    bins->recent.start = start;
    return true;
}

bool date_bins_find(DateBins *bins, int64_t instant, int64_t *start, Error *error) {
    if (bins->unit < UNIT_DAY) {
        return find_fixed(bins, instant, start, error);
    }
    int64_t second = floor_divide(instant, 1000);
    if ((second < bins->recent.from || second >= bins->recent.until) && !remember_bin(bins, second, error)) {
        return false;
    }
    *start = bins->recent.start;
    return true;
}
