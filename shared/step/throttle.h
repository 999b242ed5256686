// The limits on a step's pace, as the job file or an operator gives them.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

#include <math.h>

constexpr double LIMIT_UNSET = 0;
constexpr double LIMIT_OFF = (double)INFINITY;

typedef struct {
    double rate;    // items a second
    double max_lag; // seconds
} Throttle;

// The lag at which the server's own flow control begins to slow down all writers.
constexpr Throttle DEFAULT_THROTTLE = {.rate = LIMIT_OFF, .max_lag = 10};

extern const char *const THROTTLE_KEYS[];

// From a mapping, which may be missing. What it leaves out is LIMIT_UNSET.
bool throttle_read(Value mapping, Throttle *throttle, Error *error);

// Such a mapping.
bson_t *throttle_to_bson(Throttle throttle);

// The limits of `over`, and those of `under` where it has none.
Throttle throttle_overlay(Throttle over, Throttle under);

static inline bool throttle_equal(Throttle left, Throttle right) {
    return left.rate == right.rate && left.max_lag == right.max_lag;
}

// "rate=500 max_lag=off", without those that are unset. The caller frees it.
char *throttle_describe(Throttle throttle);
