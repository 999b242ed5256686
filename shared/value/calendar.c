#include "shared/value/calendar.h"

#include "shared/base/threads.h"
#include "shared/value/zone.h"

#include <inttypes.h>

static const char YEAR_FIRST[] =
    "^(?<year>[0-9]{4})(?|([-/.])(?<month>[0-9]{1,2})\\2(?<day>[0-9]{1,2})|()([0-9]{2})([0-9]{2}))"
    "(?:(?:T| +)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    "(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?"
    " *(?<offset>Z|UTC|(?<sign>[-+])(?<hours>[01][0-9]|2[0-3])(?::?(?<minutes>[0-5][0-9]))?)?)?\\z";
static const char YEAR_LAST[] = "^(?<first>[0-9]{1,2})[-/.](?<second>[0-9]{1,2})[-/.](?<year>[0-9]{4})\\b";

// nullptr if the text does not match.
static GMatchInfo *match(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) parts = nullptr;
    return g_regex_match(regex, text, 0, &parts) ? g_steal_pointer(&parts) : nullptr;
}

static char *part_text(const GMatchInfo *parts, const char *name) {
    char *text = g_match_info_fetch_named(parts, name);
    return text ? text : g_strdup("");
}

static int part_number(const GMatchInfo *parts, const char *name) {
    g_autofree char *digits = part_text(parts, name);
    return (int)g_ascii_strtoll(digits, nullptr, 10);
}

static int64_t fraction_milliseconds(const GMatchInfo *parts) {
    g_autofree char *fraction = part_text(parts, "fraction");
    g_autofree char *padded = g_strconcat(fraction, "000", nullptr);
    padded[3] = '\0';
    return g_ascii_strtoll(padded, nullptr, 10);
}

static int64_t offset_seconds(const GMatchInfo *parts) {
    g_autofree char *sign = part_text(parts, "sign");
    int64_t minutes = (part_number(parts, "hours") * 60) + part_number(parts, "minutes");
    return minutes * (*sign == '-' ? -60 : 60);
}

// 25/03/2024 is refused as well, or a daily script would work until the first of the month.
static bool refuse_spelling(const char *text, Error *error) {
    g_autoptr(GMatchInfo) parts = match(YEAR_LAST, text);
    if (!parts) {
        return FAIL(error, ERROR_USAGE,
                    "`%.80s` is not a date; write 2024-03-01 or 2024-03-01T09:30:00+09:00", text);
    }
    int year = part_number(parts, "year");
    int low = MIN(part_number(parts, "first"), part_number(parts, "second"));
    int high = MAX(part_number(parts, "first"), part_number(parts, "second"));
    if (high > 12 || high == low) {
        return FAIL(error, ERROR_USAGE, "`%.80s` does not start with the year; write %04d-%02d-%02d", text,
                    year, low, high);
    }
    return FAIL(error, ERROR_USAGE,
                "`%.80s` is ambiguous; write year, month, day: %04d-%02d-%02d or %04d-%02d-%02d", text, year,
                low, high, year, high, low);
}

bool moment_parse(const char *text, Moment *moment, Error *error) {
    g_autoptr(GMatchInfo) parts = match(YEAR_FIRST, text);
    if (!parts) {
        return refuse_spelling(text, error);
    }
    g_autoptr(GDateTime) reading = g_date_time_new_utc(
        part_number(parts, "year"), part_number(parts, "month"), part_number(parts, "day"),
        part_number(parts, "hour"), part_number(parts, "minute"), part_number(parts, "second"));
    if (!reading) {
        return FAIL(error, ERROR_USAGE,
                    "there is no such date or time as `%.80s`; the order is year, month, day", text);
    }
    g_autofree char *offset = part_text(parts, "offset");
    int64_t seconds = g_date_time_to_unix(reading) - offset_seconds(parts);
    *moment =
        (Moment){.milliseconds = (seconds * 1000) + fraction_milliseconds(parts), .wall_clock = !*offset};
    return true;
}

static int64_t past_the_second(int64_t milliseconds) {
    return ((milliseconds % 1000) + 1000) % 1000;
}

int64_t moment_instant(Moment moment, GTimeZone *zone) {
    if (!moment.wall_clock) {
        return moment.milliseconds;
    }
    int64_t fraction = past_the_second(moment.milliseconds);
    int64_t seconds = (moment.milliseconds - fraction) / 1000;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &seconds);
    return ((seconds - g_time_zone_get_offset(zone, interval)) * 1000) + fraction;
}

char *instant_spell(int64_t milliseconds, GTimeZone *zone) {
    int64_t fraction = past_the_second(milliseconds);
    g_autoptr(GDateTime) utc =
        g_date_time_new_from_unix_utc((milliseconds / 1000) - (milliseconds % 1000 < 0));
    g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, zone) : nullptr;
    if (!local) {
        // GLib's calendar has the years 1 to 9999 only.
        return g_strdup_printf("%" PRId64, milliseconds);
    }
    g_autofree char *day = g_strdup_printf("%04d-%02d-%02d", g_date_time_get_year(local),
                                           g_date_time_get_month(local), g_date_time_get_day_of_month(local));
    g_autofree char *time = g_date_time_format(local, "%T");
    if (fraction == 0 && g_str_equal(time, "00:00:00")) {
        return g_steal_pointer(&day);
    }
    g_autofree char *digits = fraction ? g_strdup_printf(".%03" PRId64, fraction) : g_strdup("");
    g_autofree char *offset = g_date_time_format(local, g_date_time_get_utc_offset(local) ? "%:z" : "Z");
    return g_strconcat(day, "T", time, digits, offset, nullptr);
}

// GLib forgets a zone with its last reference, and would read its file again for each unit or item.
static GTimeZone *kept_zone(const char *identifier) {
    static Monitor monitor = MONITOR_INIT;
    static GHashTable *zones;
    LOCKED(&monitor);
    zones = zones ? zones : g_hash_table_new(g_str_hash, g_str_equal);
    GTimeZone *zone = g_hash_table_lookup(zones, identifier);
    if (!zone) {
        zone = g_time_zone_new_identifier(identifier);
        if (!zone) {
            return nullptr;
        }
        g_hash_table_insert(zones, g_strdup(identifier), zone);
    }
    return g_time_zone_ref(zone);
}

GTimeZone *zone_find(const char *name, const void *at, Error *error) {
    Zone known = {};
    if (!zone_parse(name, &known, error)) {
        error->kind = ERROR_USAGE;
        error->at = at;
        return nullptr;
    }
    // Without the colon, GLib would read a name such as EST5EDT as a POSIX rule.
    g_autofree char *identifier = g_strconcat(known.rules ? ":" : "", name, nullptr);
    GTimeZone *zone = kept_zone(identifier);
    if (!zone) {
        error_set(error, ERROR_USAGE, at,
                  "no time zone has the offset %s; write hours and minutes, as in +09:00", name);
    }
    return zone;
}
