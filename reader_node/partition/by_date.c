// Years, months, days or hours as the clocks of a time zone show them.
#include "reader_node/partition/partitioner.h"

#include "shared/value/civil.h"
#include "shared/value/order.h"
#include "shared/value/zone.h"

constexpr int64_t HOUR_MS = 3'600'000;
// Well within the calendar of GLib, which spells the names: 0002-01-01 and 9998-01-01.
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
             [SPLIT_HOUR] = {"%FT%H:00", 1}};

// `stored` holds the bytes.
static Value date_value(int64_t milliseconds, uint64_t *stored) {
    *stored = GUINT64_TO_LE((uint64_t)milliseconds);
    return (Value){(const uint8_t *)stored, sizeof *stored, BSON_TYPE_DATE_TIME};
}
#define DATE(milliseconds) date_value(milliseconds, &(uint64_t){})

static int64_t wall_clock(Zone *zone, int64_t instant) {
    int64_t second = floor_divide(instant, 1000);
    return second + zone_span(zone, second).offset;
}

// The start of the unit that is `ahead` units after the instant's. Of a repeated midnight it is the first.
static int64_t unit_start(Zone *zone, int64_t instant, Split unit, int ahead) {
    int64_t wall = wall_clock(zone, instant);
    if (unit == SPLIT_HOUR) {
        return ((floor_divide(instant, 1000) - floor_remainder(wall, 3600)) * 1000) + (ahead * HOUR_MS);
    }
    int64_t day = floor_divide(wall, SECONDS_PER_DAY);
    CivilDate date = civil_date(day);
    int64_t month = unit == SPLIT_YEAR ? 1 + (12 * ahead) : date.month + ahead;
    int64_t first = unit == SPLIT_DAY ? day + ahead : civil_month_start(date.year, month);
    return zone_instant(zone, first * SECONDS_PER_DAY, true) * 1000;
}

// An hour's has the offset, because the clocks may show it twice.
static char *unit_name(Zone *zone, int64_t instant, Split unit) {
    g_autoptr(GDateTime) wall = g_date_time_new_from_unix_utc(wall_clock(zone, instant));
    g_autofree char *name = g_date_time_format(wall, UNITS[unit].format);
    int minutes = zone_span(zone, floor_divide(instant, 1000)).offset / 60;
    return unit == SPLIT_HOUR ? g_strdup_printf("%s%c%02d:%02d", name, minutes < 0 ? '-' : '+',
                                                abs(minutes) / 60, abs(minutes) % 60)
                              : g_steal_pointer(&name);
}

static guint sampled_below(const Cutter *cutter, Value bound) {
    guint index = cutter->passed;
    while (index < cutter->sample->len &&
           (value_missing(bound) || value_compare(cutter_sampled_value(cutter, index), bound) < 0)) {
        index++;
    }
    return index;
}

static void add(Cutter *cutter, const char *name, const char *parent, Value from, Value to) {
    // With one bound, the sample has values of other types too.
    cutter->passed = value_missing(from) ? 0 : sampled_below(cutter, from);
    cutter_add(cutter, name, parent, from, to, sampled_below(cutter, to));
}

// Adds the unit that holds the instant, within `*start` and `limit`, and moves `*start` to its end.
static void add_unit(Cutter *cutter, Zone *zone, int64_t instant, int64_t *start, int64_t limit) {
    const Partitioning *partition = &cutter->survey->step->partition;
    // Where clocks go back over midnight, the next day has begun once already.
    instant = unit_start(zone, instant, partition->by, 1) > instant
                  ? instant
                  : unit_start(zone, instant, partition->by, 1);
    int64_t from = MAX(MIN(unit_start(zone, instant, partition->by, 0), instant), *start);
    *start = MIN(unit_start(zone, instant, partition->by, 1), limit);
    g_autofree char *name = unit_name(zone, instant, partition->by);
    g_autofree char *parent = partition->outer ? unit_name(zone, instant, partition->outer) : nullptr;
    add(cutter, name, parent, DATE(from), DATE(*start));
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
    Zone zone = {};
    if (partition->timezone && !zone_parse(partition->timezone, &zone, error)) {
        return false;
    }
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
        add_unit(cutter, &zone, instant, &start, limit);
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
        add(cutter, name, nullptr, from, to);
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
    if (!cutter_sample(cutter, 0, error) || !add_others(cutter, "other", from, DATE(earliest), error) ||
        !add_units(cutter, error) || !add_others(cutter, "other-late", DATE(latest), to, error)) {
        return false;
    }
    cutter_bundle(cutter);
    return true;
}
