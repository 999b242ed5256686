// Progress, rate and time left: a bar on a terminal, else an event now and then.
#pragma once

#include "reader_node/step/analyzer.h"
#include "shared/step/time_use.h"

typedef struct {
    const Analyzer *analyzer;
    const char *phase;
    int64_t started_at;
    int64_t read_at_start;
    int64_t next_event_at;
    // The text tells how time was used lately, as that changes with the workers and the limits.
    int64_t last_event_at;
    TimeUse time_at_last_event;
    char recent_use[128];
} Meter;

Meter meter_new(const Analyzer *analyzer, const char *phase, const Counts *counts, const TimeUse *time);

// `total` is an estimate; 0 or less if there is none.
void meter_show(Meter *meter, const Counts *counts, const TimeUse *time, int64_t total);

// "0.4 s", "3 min 20 s" or "2 h 5 min". The caller frees it.
char *duration_describe(double seconds);
