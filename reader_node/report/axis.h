// A chart's time axis. It is one of running time: the runs lie side by side with a narrow break between
// them, so that a night's pause does not squeeze the work into a line. Places are percentages, so the charts
// follow the page's width while their text keeps its size.
#pragma once

#include "reader_node/report/dossier.h"
#include "reader_node/report/page.h"

typedef struct {
    const GArray *runs; // of Run
    int64_t duration;
    double gap; // the width of a break
} Axis;

Axis axis_over(const GArray *runs);

// From 0 to 100. A time at which nothing ran lies at the end of the run before it.
double axis_place(const Axis *axis, int64_t time);

// The running time between two times.
int64_t axis_span(const Axis *axis, int64_t from, int64_t to);

// These go into an `svg` with no view box. A bar is left open for its `title`.
void axis_put_bar(Page *page, const Axis *axis, const char *tone, int64_t from, int64_t to);
void axis_put_breaks(Page *page, const Axis *axis);

// A chart's last row.
void axis_put_ticks(Page *page, const Axis *axis);
