// What a pipeline may know besides its items. It is all zeros while a job is only being checked.
#pragma once

#include "shared/value/value.h"

typedef struct {
    int64_t now; // the instance's start, in milliseconds: the one clock that stages may read
    const char *job;
    const char *instance;
    const char *step;
    Value params;
    Value partition;   // its context; empty or missing if there is none
    bool keeps_fields; // results update their items in place, so no field may be dropped unless it is named
} Surroundings;
