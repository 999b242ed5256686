// Sets a phase's pace from the step's limits, the operator's and the target's lag, and tells the log why.
#pragma once

#include "reader_node/delivery/ration.h"
#include "reader_node/step/shift.h"
#include "reader_node/throttle/lag.h"

typedef struct {
    const Shift *shift;
    LagWatch lag;
    Throttle limits; // as they were last logged
    bool told_obstacle;
    bool held;
    int64_t held_since;
    int64_t reminder_at;
} Governor;

Governor governor_new(const Shift *shift);

// It never waits.
Pace governor_pace(Governor *governor, int64_t now);
