// A time zone as the server takes one: an Olson name or a fixed offset. It owns nothing, and `(Zone){}` is
// UTC. It remembers its last look-up, so each thread needs its own copy.
#pragma once

#include "shared/value/zone_rules.h"

typedef struct {
    const ZoneRules *rules; // nullptr for a fixed offset
    ZoneSpan recent;
} Zone;

// `Asia/Seoul`, `+09`, `+0900` or `+09:00`. Any other text is an ERROR_ITEM.
bool zone_parse(const char *text, Zone *zone, Error *error);

// Whether it is `UTC` or an offset of 0. To the server, `GMT` and `Etc/UTC` are not.
static inline bool zone_is_utc(const Zone *zone) {
    return !zone->rules && zone->recent.offset == 0;
}

static inline ZoneSpan zone_span(Zone *zone, int64_t second) {
    if (!zone->rules) {
        return (ZoneSpan){INT64_MIN, INT64_MAX, zone->recent.offset, false};
    }
    if (second < zone->recent.from || second >= zone->recent.until) {
        zone->recent = zone_rules_span(zone->rules, second);
    }
    return zone->recent;
}

// The second at which the clocks show `wall`, as the server finds it when it adds days to an instant that was
// in `daylight` saving time or not. A skipped reading moves on by the length of the gap.
int64_t zone_instant(Zone *zone, int64_t wall, bool daylight);
