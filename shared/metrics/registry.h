// The values of this process's metrics. Any thread may change them. A metric that this node does not serve
// is passed over, as all are while CHUNKLINE_METRICS is not set.
#pragma once

#include "shared/metrics/table.h"
#include "shared/node/settings.h"

// The values of a metric's labels, in the table's order. They may be any text.
typedef const char *const *Labels;
#define LABELS(...) ((const char *const[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})

// Before other threads start. The node's metrics that have no labels start at 0.
void metrics_enable(Node node);

// For a caller who would have work to do to find the value.
bool metric_is_served(MetricId id);

void metric_set(MetricId id, Labels labels, double value);
void metric_add(MetricId id, Labels labels, double amount);

// For a counter whose source may slip back a little, which Prometheus would take for a restart.
void metric_raise(MetricId id, Labels labels, double value);

void metric_observe(MetricId histogram, double seconds);

// Drops the series whose first labels have these values.
void metric_forget(MetricId id, Labels first);

// In Prometheus's text format. The caller frees it.
char *metrics_render();

// The counts that the label `outcome` of a metric of items names, as in counts_to_bson.
#define ITEM_OUTCOMES LABELS("read", "filtered", "skipped", "written", "unchanged")
