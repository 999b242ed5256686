#include "shared/value/zone.h"

#include <glib.h>

// How far the server looks for the other occurrence of a repeated reading.
constexpr int64_t LONGEST_OVERLAP = 7200;

static bool take_two_digits(const char **text, int32_t *number) {
    const char *digits = *text;
    if (!g_ascii_isdigit(digits[0]) || !g_ascii_isdigit(digits[1])) {
        return false;
    }
    *number = ((digits[0] - '0') * 10) + (digits[1] - '0');
    *text += 2;
    return true;
}

// As on the server, hours and minutes both go up to 99.
static bool parse_offset(const char *text, int32_t *offset) {
    const char *rest = text + 1;
    int32_t hours = 0;
    int32_t minutes = 0;
    if ((*text != '+' && *text != '-') || !take_two_digits(&rest, &hours)) {
        return false;
    }
    if (*rest) {
        rest += *rest == ':';
        if (!take_two_digits(&rest, &minutes) || *rest) {
            return false;
        }
    }
    *offset = ((hours * 60) + minutes) * (*text == '-' ? -60 : 60);
    return true;
}

bool zone_parse(const char *text, Zone *zone, Error *error) {
    *zone = (Zone){};
    if (g_str_equal(text, "UTC") || parse_offset(text, &zone->recent.offset)) {
        return true;
    }
    zone->rules = zone_rules_find(text, error);
    return zone->rules != nullptr;
}

static bool shows(Zone *zone, int64_t wall, int32_t offset) {
    return zone_span(zone, wall - offset).offset == offset;
}

int64_t zone_instant(Zone *zone, int64_t wall, bool daylight) {
    ZoneSpan guess = zone_span(zone, wall);
    if (!shows(zone, wall, guess.offset)) {
        int32_t other = zone_span(zone, wall - guess.offset).offset;
        return wall - (shows(zone, wall, other) ? other : MIN(guess.offset, other));
    }
    // Of a repeated reading, the guess finds the first occurrence west of Greenwich and the second east of
    // it. The server prefers the one that is in daylight saving time if the starting point was, and else the
    // other.
    if (guess.daylight != daylight && (daylight ? guess.offset >= 0 : guess.offset <= 0)) {
        int64_t beyond = wall - guess.offset + (daylight ? -LONGEST_OVERLAP : LONGEST_OVERLAP);
        int32_t other = zone_span(zone, beyond).offset;
        return wall - (shows(zone, wall, other) ? other : guess.offset);
    }
    return wall - guess.offset;
}
