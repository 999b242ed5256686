// The server's reader takes text piece by piece, in any order, and so finds dates in much that is not ISO
// 8601. A verdict is given only on text of a shape whose every case is known.
#include "shared/value/date_reading.h"

#include <glib.h>
#include <math.h>

constexpr int MAX_FRACTION_DIGITS = 18;
constexpr size_t SHORTEST_BARE_DATE = sizeof "2024001" - 1;

static bool read_pair(Reading *reading, int64_t *number) {
    return reading_digits(reading, 2, number) == 2;
}

// In floating point, since the server's rounding shows in the result.
static bool read_fraction(Reading *reading) {
    int64_t digits = 0;
    int count = reading_digits(reading, MAX_FRACTION_DIGITS, &digits);
    reading->microsecond = (int64_t)((double)digits * pow(10, 6 - count));
    return count > 0;
}

// `T09`, `T09:30`, `T09:30:00` or `T09:30:00.25`, all but the first also with a space for the `T`.
static bool read_extended_time(Reading *reading) {
    bool spaced = *reading->rest++ == ' ';
    if (!read_pair(reading, &reading->hour)) {
        return false;
    }
    if (!reading_skip(reading, ':')) {
        return !spaced;
    }
    if (!read_pair(reading, &reading->minute)) {
        return false;
    }
    return !reading_skip(reading, ':') ||
           (read_pair(reading, &reading->second) && (!reading_skip(reading, '.') || read_fraction(reading)));
}

// What follows the year in `2024-03` or `2024-03-01`, and the time.
static bool read_extended(Reading *reading, const char *end) {
    if (!read_pair(reading, &reading->month)) {
        return false;
    }
    if (reading->rest == end) {
        reading->day = 1;
        return reading->month <= 12;
    }
    if (!reading_skip(reading, '-') || !read_pair(reading, &reading->day)) {
        return false;
    }
    char next = g_ascii_toupper(*reading->rest);
    return (next != 'T' && next != ' ') || !g_ascii_isdigit(reading->rest[1]) || read_extended_time(reading);
}

// What follows the year in `20240301` or `20240301T093000`. The server would split the digits elsewhere if a
// part were too large.
static bool read_basic(Reading *reading) {
    if (!read_pair(reading, &reading->month) || !read_pair(reading, &reading->day) || reading->month > 12 ||
        reading->day > 31) {
        return false;
    }
    return !reading_skip(reading, 'T') ||
           (read_pair(reading, &reading->hour) && read_pair(reading, &reading->minute) &&
            read_pair(reading, &reading->second) && reading_has_valid_time(reading));
}

static bool read_all(Reading *reading, const char *end) {
    if (reading_digits(reading, 4, &reading->year) != 4 ||
        !(reading_skip(reading, '-') ? read_extended(reading, end) : read_basic(reading))) {
        return false;
    }
    if (reading->rest == end) {
        return true;
    }
    reading_skip(reading, ' ');
    return reading_zone(reading) && reading->rest == end;
}

// A year takes digits, and a date of digits alone takes seven.
static bool is_surely_no_date(const char *text, size_t length) {
    size_t digits = 0;
    for (size_t index = 0; index < length; index++) {
        digits += g_ascii_isdigit(text[index]);
    }
    return digits == 0 || (digits == length && length < SHORTEST_BARE_DATE);
}

Verdict date_from_iso(const char *text, size_t length, Zone *zone, int64_t *instant) {
    const char *end = text + length;
    while (text < end && g_ascii_isspace(*text)) {
        text++;
    }
    while (text < end && g_ascii_isspace(end[-1])) {
        end--;
    }
    Reading reading = reading_start(text);
    if (read_all(&reading, end)) {
        return reading_finish(&reading, zone, instant);
    }
    return is_surely_no_date(text, (size_t)(end - text)) ? VERDICT_REFUSED : VERDICT_UNKNOWN;
}
