#include "worker_node/metrics.h"

#include "shared/metrics/registry.h"
#include "shared/step/assignment.h"

static void add_items(const Counts *counts) {
    g_autoptr(bson_t) named = counts_to_bson(counts);
    for (Labels outcome = ITEM_OUTCOMES; *outcome; outcome++) {
        metric_add(METRIC_WORKER_ITEMS, LABELS(*outcome),
                   (double)value_integer(value_field(value_of_bson(named), *outcome)));
    }
}

void worker_metrics_start() {
    add_items(&(Counts){});
    for (Labels outcome = LABELS("done", "failed", "returned", "lost"); *outcome; outcome++) {
        metric_add(METRIC_WORKER_UNITS, LABELS(*outcome), 0);
    }
}

static void count_report(Report report) {
    if (report.error) {
        metric_add(METRIC_WORKER_UNITS, LABELS("failed"), 1);
    } else if (value_missing(report.reached)) { // the last piece's counts are those of all
        metric_add(METRIC_WORKER_UNITS, LABELS("done"), 1);
        add_items(&report.counts);
    }
}

void worker_metrics_count(const Message *answer) {
    MessageType type = answer->header.type;
    if (type == MESSAGE_RESULT && metric_is_served(METRIC_WORKER_UNITS)) {
        count_report(report_decode(answer->body));
    } else if (type == MESSAGE_RETURNED || type == MESSAGE_LOST) {
        metric_add(METRIC_WORKER_UNITS, LABELS(type == MESSAGE_LOST ? "lost" : "returned"), 1);
    }
}

void worker_metrics_sample(Crew *crew) {
    CrewLoad load = crew_load(crew);
    metric_set(METRIC_WORKER_THREADS, LABELS(), crew_capacity(crew));
    metric_set(METRIC_WORKER_THREADS_STUCK, LABELS(), load.stuck);
    metric_set(METRIC_WORKER_UNITS_IN_HAND, LABELS(), load.held);
    metric_add(METRIC_WORKER_BUSY_SECONDS, LABELS(), load.busy * (double)HEARTBEAT_MS / 1000);
}
