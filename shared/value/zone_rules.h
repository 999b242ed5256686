// The named time zones of this machine's tzdata. Each is loaded on its first use and kept for the life of the
// process. Any thread may use them.
#pragma once

#include "shared/base/error.h"

#include <stdint.h>

typedef struct ZoneRules ZoneRules;

// Seconds since 1970, `from` included and `until` not, during which the clocks do not change.
typedef struct {
    int64_t from;
    int64_t until;
    int32_t offset; // seconds ahead of UTC
    bool daylight;
} ZoneSpan;

// `name` is an Olson name, in its exact case. It is only compared with those that tzdata has.
const ZoneRules *zone_rules_find(const char *name, Error *error);

// A span that holds `second`; not always the longest.
ZoneSpan zone_rules_span(const ZoneRules *rules, int64_t second);
