#include "shared/value/civil.h"
#include "shared/value/date_reading.h"

#include <glib.h>

typedef struct {
    int64_t year;
    int64_t week;
    int64_t day;
} WeekDate;

static Verdict read_number(Reading *reading, int least, int most, int64_t *number) {
    return taken_if(reading_digits(reading, most, number) >= least);
}

// For the parts of a week date alone, the server skips whatever precedes the digits.
static Verdict read_week_part(Reading *reading, int digits, int64_t least, int64_t most, int64_t *number) {
    reading->rest += strcspn(reading->rest, "0123456789");
    return taken_if(reading_digits(reading, digits, number) > 0 && *number >= least && *number <= most);
}

static Verdict read_millisecond(Reading *reading) {
    static const int64_t SCALES[] = {0, 100'000, 10'000, 1000};
    int count = reading_digits(reading, 3, &reading->microsecond);
    reading->microsecond *= SCALES[count];
    return taken_if(count > 0);
}

static bool spells(const char *word, size_t length, const char *name) {
    return length == strlen(name) && g_ascii_strncasecmp(word, name, length) == 0;
}

static Verdict read_month_name(Reading *reading) {
    static const char *const NUMERALS[] = {"i",   "ii",   "iii", "iv", "v",  "vi",
                                           "vii", "viii", "ix",  "x",  "xi", "xii"};
    const char *word = reading->rest;
    size_t length = 0;
    while (g_ascii_isalpha(word[length])) {
        length++;
    }
    reading->rest += length;
    bool shortened = length == 3 || spells(word, length, "sept");
    for (int index = 0; index < 12; index++) {
        if (spells(word, length, MONTH_NAMES[index]) || spells(word, length, NUMERALS[index]) ||
            (shortened && g_ascii_strncasecmp(word, MONTH_NAMES[index], length) == 0)) {
            reading->month = index + 1;
            return VERDICT_TAKEN;
        }
    }
    return VERDICT_REFUSED;
}

static void set_day(Reading *reading, int64_t day) {
    CivilDate date = civil_date(day);
    reading->year = date.year;
    reading->month = date.month;
    reading->day = date.day;
}

// It counts from 0, unlike the `%j` that `$dateToString` writes.
static Verdict read_day_of_year(Reading *reading) {
    int64_t days = 0;
    if (reading->year == NOT_READ || reading_digits(reading, 3, &days) == 0) {
        return VERDICT_REFUSED;
    }
    set_day(reading, civil_month_start(reading->year, 1) + days);
    return VERDICT_TAKEN;
}

static Verdict read_zone(Reading *reading) {
    reading->rest += strspn(reading->rest, " \t");
    if (!g_ascii_isalpha(*reading->rest) && strspn(reading->rest, "+-(") == 0) {
        return VERDICT_REFUSED;
    }
    return reading_zone(reading) && *reading->rest != ')' ? VERDICT_TAKEN : VERDICT_UNKNOWN;
}

static Verdict read_zone_minutes(Reading *reading) {
    bool behind = reading_skip(reading, '-');
    if (!behind && !reading_skip(reading, '+')) {
        return VERDICT_REFUSED;
    }
    int64_t minutes = 0;
    reading_digits(reading, 4, &minutes);
    reading->zoned = true;
    reading->offset = (int32_t)minutes * (behind ? -60 : 60);
    return g_ascii_isdigit(*reading->rest) ? VERDICT_UNKNOWN : VERDICT_TAKEN;
}

static Verdict read_specifier(Reading *reading, WeekDate *week_date, char letter) {
    switch (letter) {
    case 'Y':
        return read_number(reading, 1, 4, &reading->year);
    case 'm':
        return read_number(reading, 1, 2, &reading->month);
    case 'd':
        return read_number(reading, 1, 2, &reading->day);
    case 'H':
        return read_number(reading, 1, 2, &reading->hour);
    case 'M':
        return read_number(reading, 2, 2, &reading->minute);
    case 'S':
        return read_number(reading, 2, 2, &reading->second);
    case 'L':
        return read_millisecond(reading);
    case 'b':
    case 'B':
        return read_month_name(reading);
    case 'j':
        return read_day_of_year(reading);
    case 'G':
        return read_week_part(reading, 4, 0, 9999, &week_date->year);
    case 'V':
        return read_week_part(reading, 2, 1, 53, &week_date->week);
    case 'u':
        return read_week_part(reading, 1, 1, 7, &week_date->day);
    case 'z':
        return read_zone(reading);
    case 'Z':
        return read_zone_minutes(reading);
    default:
        return taken_if(reading_skip(reading, letter));
    }
}

// A week date needs its year, and shuts out the parts of an ordinary one.
static bool apply_week_date(Reading *reading, WeekDate date) {
    if (date.year == NOT_READ) {
        return date.week == NOT_READ && date.day == NOT_READ;
    }
    if (reading->year != NOT_READ || reading->month != NOT_READ || reading->day != NOT_READ) {
        return false;
    }
    set_day(reading, civil_iso_day(date.year, MAX(date.week, 1), MAX(date.day, 1)));
    return true;
}

Verdict date_from_format(const char *text, const char *format, Zone *zone, int64_t *instant) {
    Reading reading = reading_start(text);
    WeekDate week_date = {NOT_READ, NOT_READ, NOT_READ};
    bool timed = false;
    for (; *format && *reading.rest; format++) {
        timed |= format[0] == '%' && strchr("HMSL", format[1]);
        if (timed && format[0] == '%' && format[1] == 'j') {
            return VERDICT_UNKNOWN; // the server would carry the unread parts of the time into the date
        }
        Verdict verdict = *format == '%' ? read_specifier(&reading, &week_date, *++format)
                                         : taken_if(reading_skip(&reading, *format));
        if (verdict != VERDICT_TAKEN) {
            return verdict;
        }
    }
    if (*format || *reading.rest || !apply_week_date(&reading, week_date)) {
        return VERDICT_REFUSED;
    }
    return reading_finish(&reading, zone, instant);
}
