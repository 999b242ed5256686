// Items a second along an axis, summed over an instance's steps. The columns are as many however long it ran.
#pragma once

#include "reader_node/report/axis.h"

constexpr int RATE_COLUMNS = 300;

typedef struct {
    double read[RATE_COLUMNS];
    double written[RATE_COLUMNS];
} Rates;

void rates_add_step(Rates *rates, const Axis *axis, const StepStory *step);
