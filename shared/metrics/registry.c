#include "shared/metrics/registry.h"

#include "shared/base/threads.h"

#include <math.h>

// A chunk takes some milliseconds, and a range up to hours.
static const double BUCKETS[] = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, INFINITY};
constexpr size_t BUCKET_COUNT = G_N_ELEMENTS(BUCKETS);

typedef struct {
    char *labels;                  // as they are served, without the braces
    double value;                  // a histogram's sum
    uint64_t within[BUCKET_COUNT]; // a histogram's observations up to each bound
} Series;

static Monitor monitor = MONITOR_INIT;
static GTree *families[METRIC_COUNT]; // of Series by their labels; nullptr if it is not served

static void series_destroy(void *series) {
    g_free(((Series *)series)->labels);
    g_free(series);
}

static char *format_labels(MetricId id, Labels values) {
    GString *text = g_string_new(nullptr);
    for (size_t index = 0; values[index]; index++) {
        g_autofree char *valid = g_utf8_make_valid(values[index], -1);
        g_autoptr(GString) value = g_string_new(valid);
        g_string_replace(value, "\\", "\\\\", 0);
        g_string_replace(value, "\"", "\\\"", 0);
        g_string_replace(value, "\n", "\\n", 0);
        g_string_append_printf(text, "%s%s=\"%s\"", index ? "," : "", METRICS[id].labels[index], value->str);
    }
    return g_string_free(text, false);
}

// With the lock held.
static Series *series_of(MetricId id, Labels values) {
    g_autofree char *labels = format_labels(id, values);
    Series *series = g_tree_lookup(families[id], labels);
    if (!series) {
        series = g_new0(Series, 1);
        series->labels = g_steal_pointer(&labels);
        g_tree_insert(families[id], series->labels, series);
    }
    return series;
}

static int by_text(const void *left, const void *right, void *) {
    return strcmp(left, right);
}

void metrics_enable(Node node) {
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        if ((METRICS[id].nodes & node) && !families[id]) {
            families[id] = g_tree_new_full(by_text, nullptr, nullptr, series_destroy);
        }
        if (!METRICS[id].labels[0]) {
            metric_set(id, LABELS(), 0);
        }
    }
}

bool metric_is_served(MetricId id) {
    return families[id];
}

void metric_set(MetricId id, Labels labels, double value) {
    if (families[id]) {
        LOCKED(&monitor);
        series_of(id, labels)->value = value;
    }
}

void metric_add(MetricId id, Labels labels, double amount) {
    if (families[id]) {
        LOCKED(&monitor);
        series_of(id, labels)->value += amount;
    }
}

void metric_raise(MetricId id, Labels labels, double value) {
    if (families[id]) {
        LOCKED(&monitor);
        Series *series = series_of(id, labels);
        series->value = MAX(series->value, value);
    }
}

void metric_observe(MetricId histogram, double seconds) {
    if (families[histogram]) {
        LOCKED(&monitor);
        Series *series = series_of(histogram, LABELS());
        series->value += seconds;
        for (size_t index = 0; index < BUCKET_COUNT; index++) {
            series->within[index] += seconds <= BUCKETS[index];
        }
    }
}

void metric_forget(MetricId id, Labels first) {
    if (families[id]) {
        g_autofree char *prefix = format_labels(id, first);
        LOCKED(&monitor);
        for (GTreeNode *node = g_tree_lower_bound(families[id], prefix);
             node && g_str_has_prefix(g_tree_node_key(node), prefix);
             node = g_tree_lower_bound(families[id], prefix)) {
            g_tree_remove(families[id], g_tree_node_key(node));
        }
    }
}

static void append_sample(GString *page, const char *name, const char *suffix, const char *labels,
                          double value) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(page, "%s%s%s%s%s %s\n", name, suffix, *labels ? "{" : "", labels,
                           *labels ? "}" : "", g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void append_histogram(GString *page, const char *name, const Series *series) {
    for (size_t index = 0; index < BUCKET_COUNT; index++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(bound, sizeof bound, "%g", BUCKETS[index]);
        g_autofree char *label = g_strdup_printf("le=\"%s\"", isinf(BUCKETS[index]) ? "+Inf" : bound);
        append_sample(page, name, "_bucket", label, (double)series->within[index]);
    }
    append_sample(page, name, "_sum", "", series->value);
    append_sample(page, name, "_count", "", (double)series->within[BUCKET_COUNT - 1]);
}

static void append_family(GString *page, const Metric *metric, GTree *family) {
    g_string_append_printf(page, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
                           METRIC_TYPE_NAMES[metric->type]);
    for (GTreeNode *node = g_tree_node_first(family); node; node = g_tree_node_next(node)) {
        const Series *series = g_tree_node_value(node);
        if (metric->type == METRIC_HISTOGRAM) {
            append_histogram(page, metric->name, series);
        } else {
            append_sample(page, metric->name, "", series->labels, series->value);
        }
    }
}

char *metrics_render() {
    GString *page = g_string_new(nullptr);
    LOCKED(&monitor);
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        if (families[id] && g_tree_nnodes(families[id]) > 0) {
            append_family(page, &METRICS[id], families[id]);
        }
    }
    return g_string_free(page, false);
}
