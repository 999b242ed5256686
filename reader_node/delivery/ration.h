// How many items may go out now: a bucket that fills at the throttle's rate. It starts as `(Ration){}`, which
// sets no limit.
#pragma once

#include <stdint.h>

typedef struct {
    double rate; // items a second, or 0 for any number
    bool held;
} Pace;

typedef struct {
    Pace pace;
    double items;
    int64_t filled_at;
} Ration;

// Adds what has come due by `now`, in milliseconds. Returns whether the pace is a new one.
bool ration_fill(Ration *ration, Pace pace, int64_t now);

bool ration_is_spent(const Ration *ration);

// Unless it is spent: one item at least and `wanted` at most.
int64_t ration_take(Ration *ration, int64_t wanted);

void ration_refund(Ration *ration, double items);
