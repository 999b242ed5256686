// Years, months, days or hours as the clocks of a time zone show them.
#include "reader_node/partition/partitioner.h"

#include "shared/value/calendar.h"
#include "shared/value/order.h"

constexpr int64_t HOUR_MS = 3'600'000;
// Well within GLib's calendar: 0002-01-01 and 9998-01-01.
constexpr int64_t EARLIEST_MS = -62'104'060'800'000;
constexpr int64_t LATEST_MS = 253'339'228'800'000;
// With more than this, units that hold nothing get no partition: one stray date would otherwise make
// thousands.
constexpr int64_t MOST_UNITS_UNPROBED = 2000;

static const struct {
    const char *format;
    int64_t hours; // about
} UNITS[] = {[SPLIT_YEAR] = {"%Y", 8760},
             [SPLIT_MONTH] = {"%Y-%m", 720},
             [SPLIT_DAY] = {"%F", 24},
             [SPLIT_HOUR] = {"%FT%H:00%:z", 1}};

// `stored` holds the bytes.
static Value date_value(int64_t milliseconds, uint64_t *stored) {
    *stored = GUINT64_TO_LE((uint64_t)milliseconds);
    return (Value){(const uint8_t *)stored, sizeof *stored, BSON_TYPE_DATE_TIME};
}
#define DATE(milliseconds) date_value(milliseconds, &(uint64_t){})

static GDateTime *local_time(int64_t milliseconds, GTimeZone *zone) {
    g_autoptr(GDateTime) utc =
        g_date_time_new_from_unix_utc((milliseconds / 1000) - (milliseconds % 1000 < 0));
    return g_date_time_to_timezone(utc, zone);
}

// The start of the unit that is `ahead` units after the one with this time.
static int64_t unit_start(GDateTime *time, Split unit, int ahead) {
    if (unit == SPLIT_HOUR) {
        int64_t past = (g_date_time_get_minute(time) * 60) + g_date_time_get_second(time);
        return ((g_date_time_to_unix(time) - past) * 1000) + (ahead * HOUR_MS);
    }
    g_autoptr(GDateTime) first =
        g_date_time_new_utc(g_date_time_get_year(time), unit > SPLIT_YEAR ? g_date_time_get_month(time) : 1,
                            unit > SPLIT_MONTH ? g_date_time_get_day_of_month(time) : 1, 0, 0, 0);
    g_autoptr(GDateTime) wall_clock =
        g_date_time_add_full(first, unit == SPLIT_YEAR ? ahead : 0, unit == SPLIT_MONTH ? ahead : 0,
                             unit == SPLIT_DAY ? ahead : 0, 0, 0, 0);
    return moment_instant((Moment){g_date_time_to_unix(wall_clock) * 1000, true},
                          g_date_time_get_timezone(time));
}

static guint sampled_below(const Cutter *cutter, Value bound) {
    guint index = cutter->passed;
    while (index < cutter->sample->len &&
           (value_missing(bound) || value_compare(cutter_sampled_value(cutter, index), bound) < 0)) {
        index++;
    }
    return index;
}

// Adds the unit that holds the instant, within `*start` and `limit`, and moves `*start` to its end.
static void add_unit(Cutter *cutter, GTimeZone *zone, int64_t instant, int64_t *start, int64_t limit) {
    const Partitioning *partition = &cutter->survey->step->partition;
    g_autoptr(GDateTime) time = local_time(instant, zone);
    int64_t from = CLAMP(unit_start(time, partition->by, 0), *start, instant);
    // Where clocks go back over midnight, the next day has begun once already.
    int64_t to = unit_start(time, partition->by, unit_start(time, partition->by, 1) > instant ? 1 : 2);
    *start = MIN(to, limit);
    g_autofree char *name = g_date_time_format(time, UNITS[partition->by].format);
    g_autofree char *parent =
        partition->outer ? g_date_time_format(time, UNITS[partition->outer].format) : nullptr;
    cutter_add(cutter, name, parent, DATE(from), DATE(*start), sampled_below(cutter, DATE(*start)));
}

static bool probe_date(Cutter *cutter, int64_t from, int64_t to, int direction, int64_t *found,
                       Error *error) {
    Value value;
    if (!cutter_probe(cutter, (Edge){DATE(from), true}, (Edge){DATE(to), false}, direction, &value, error)) {
        return false;
    }
    int64_t none = direction > 0 ? to : from - 1;
    *found = value.type == BSON_TYPE_DATE_TIME ? value_integer(value) : none;
    return true;
}

static bool add_units(Cutter *cutter, Error *error) {
    const Partitioning *partition = &cutter->survey->step->partition;
    int64_t start =
        value_missing(partition->from) ? EARLIEST_MS : MAX(value_integer(partition->from), EARLIEST_MS);
    int64_t limit = value_missing(partition->to) ? LATEST_MS : MIN(value_integer(partition->to), LATEST_MS);
    int64_t instant = start;
    int64_t last = limit - 1;
    if (start >= limit ||
        (value_missing(partition->from) && !probe_date(cutter, start, limit, 1, &instant, error)) ||
        (value_missing(partition->to) && !probe_date(cutter, start, limit, -1, &last, error))) {
        return start >= limit;
    }
    bool sparse = (last - instant) / (UNITS[partition->by].hours * HOUR_MS) > MOST_UNITS_UNPROBED;
    g_autoptr(GTimeZone) zone = partitioning_zone(partition);
    for (; instant <= last; instant = start) {
        if (sparse && !probe_date(cutter, instant, limit, 1, &instant, error)) {
            return false;
        }
        if (instant > last) {
            break;
        }
        if (cutter->plan->partitions->len >= MAX_PARTITIONS) {
            return FAIL(error, ERROR_PERMANENT,
                        "there would be more than %" PRId64 "; use a longer unit, or `from` and `to`",
                        MAX_PARTITIONS);
        }
        add_unit(cutter, zone, instant, &start, limit);
    }
    return true;
}

// What lies to one side of the calendar: values of other types, and dates that stand for "never".
static bool add_others(Cutter *cutter, const char *name, Value from, Value to, Error *error) {
    Value found = {};
    if ((value_missing(from) || value_missing(to) || value_compare(from, to) < 0) &&
        !cutter_probe(cutter, (Edge){from, true}, (Edge){to, false}, 1, &found, error)) {
        return false;
    }
    if (!value_missing(found)) {
        cutter_add(cutter, name, nullptr, from, to, sampled_below(cutter, to));
    }
    return true;
}

bool partition_by_date(Cutter *cutter, Error *error) {
    static const uint8_t ZEROS[8] = {};
    static const Value PAST_ALL_DATES = {ZEROS, sizeof ZEROS, BSON_TYPE_TIMESTAMP};
    const Partitioning *partition = &cutter->survey->step->partition;
    Value before_all_dates = DATE(INT64_MIN);
    Value from = partition->from;
    Value to = partition->to;
    int64_t earliest = value_missing(to) ? EARLIEST_MS : MIN(value_integer(to), EARLIEST_MS);
    int64_t latest = value_missing(from) ? LATEST_MS : MAX(value_integer(from), LATEST_MS);
    if (value_missing(from) != value_missing(to)) {
        from = value_missing(from) ? before_all_dates : from;
        to = value_missing(to) ? PAST_ALL_DATES : to;
    }
    return cutter_sample(cutter, 0, error) && add_others(cutter, "other", from, DATE(earliest), error) &&
           add_units(cutter, error) && add_others(cutter, "other-late", DATE(latest), to, error);
}
