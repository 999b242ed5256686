// Where a step's time goes.
#pragma once

#include "shared/value/value.h"

typedef enum {
    // Summed over all threads:
    TIME_READING,
    TIME_PROCESSING,
    TIME_WRITING,
    // By the clock:
    TIME_WAITING, // work is ready, and no worker has room
    TIME_HELD,    // work is ready, and the throttle keeps it back
    TIME_KINDS,
} TimeKind;

constexpr size_t WORKING_TIME_KINDS = TIME_WAITING;

typedef struct {
    double seconds[TIME_KINDS];
} TimeUse;

void time_use_add(TimeUse *sum, const TimeUse *more);
TimeUse time_use_since(const TimeUse *now, const TimeUse *before);

// As `seconds_reading` and so on.
void time_use_append_to(bson_t *fields, const TimeUse *use);

// "; mostly writing (70%), waiting for workers 95% of the time" for what was used in that many seconds, or
// "". The caller frees it.
char *time_use_describe(const TimeUse *use, double seconds);
