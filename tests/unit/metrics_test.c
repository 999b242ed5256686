#include "reader_node/metrics.h"
#include "shared/metrics/registry.h"
#include "tests/support/testing.h"

static const char PAGE[] = {
#embed "../../docs/monitoring.md" suffix(, 0)
};

static const char *nodes_of(const Metric *metric) {
    static const char *const NAMES[] = {[NODE_BROKER] = "broker",
                                        [NODE_WORKER] = "worker",
                                        [NODE_READER] = "reader",
                                        [NODE_READER | NODE_WORKER] = "reader, worker",
                                        [ALL_NODES] = "all"};
    return NAMES[metric->nodes];
}

static void the_docs_list_the_metrics_as_the_code_does(void **) {
    g_autoptr(GString) table = g_string_new("|---|\n");
    for (const Metric *metric = METRICS; metric < METRICS + METRIC_COUNT; metric++) {
        g_autofree char *labels = g_strjoinv(", ", (char **)metric->labels);
        g_string_append_printf(table, "| `%s` | %s | %s | %s | %s |\n", metric->name, nodes_of(metric),
                               METRIC_TYPE_NAMES[metric->type], labels, metric->help);
    }
    assert_contains(PAGE, g_string_append_c(table, '\n')->str);
}

static void no_series_of_a_broker_or_a_worker_is_named_after_a_job(void **) {
    for (const Metric *metric = METRICS; metric < METRICS + METRIC_COUNT; metric++) {
        for (Labels label = metric->labels; metric->nodes != NODE_READER && *label; label++) {
            assert_true(g_strv_contains(LABELS("node", "version", "level", "reason", "outcome"), *label));
        }
    }
}

static bool is_served(const char *text) {
    g_autofree char *page = metrics_render();
    return strstr(page, text);
}

static void a_label_stays_text(void **) {
    metric_set(METRIC_JOB_INFO, LABELS("a\"} 1\nb\\n", "\xff"), 1);
    assert_true(is_served("\nchunkline_job_info{job_name=\"a\\\"} 1\\nb\\\\n\",instance_id=\"\uFFFD\"} 1\n"));
}

static void a_raised_counter_never_falls(void **) {
    metric_raise(METRIC_PHASE_COMMITS, LABELS("j", "s", "read"), 123'456'789'012);
    metric_raise(METRIC_PHASE_COMMITS, LABELS("j", "s", "read"), 7);
    assert_true(is_served("phase=\"read\"} 123456789012\n"));
}

static void forgetting_a_step_spares_one_whose_name_begins_alike(void **) {
    metric_set(METRIC_STEP_ITEMS, LABELS("j", "load", "read"), 1);
    metric_set(METRIC_STEP_ITEMS, LABELS("j", "load", "written"), 1);
    metric_set(METRIC_STEP_ITEMS, LABELS("j", "loader", "read"), 1);
    metric_forget(METRIC_STEP_ITEMS, LABELS("j", "load"));
    assert_false(is_served("step=\"load\""));
    assert_true(is_served("step=\"loader\""));
}

static void a_histograms_buckets_add_up(void **) {
    metric_observe(METRIC_WORKER_UNIT_SECONDS, 0.5);
    metric_observe(METRIC_WORKER_UNIT_SECONDS, 1000);
    for (Labels line =
             LABELS("_bucket{le=\"0.25\"} 0\n", "_bucket{le=\"0.5\"} 1\n", "_bucket{le=\"600\"} 1\n",
                    "_bucket{le=\"+Inf\"} 2\n", "seconds_sum 1000.5\n", "seconds_count 2\n");
         *line; line++) {
        assert_true(is_served(*line));
    }
}

static void another_nodes_metric_is_passed_over(void **) {
    metric_add(METRIC_BROKER_RESULTS, LABELS(), 1);
    assert_false(is_served("chunkline_broker_"));
}

static void a_step_is_held_until_it_is_released_or_ends(void **) {
    LogScope scope = {.job = "j", .step = "s"};
    for (Labels end = LABELS("throttle.released", "step.finished"); *end; end++) {
        log_tell_observers(LOG_LEVEL_WARN, "throttle.held", &scope, nullptr);
        assert_true(is_served("chunkline_step_held{job_name=\"j\",step=\"s\"} 1\n"));
        log_tell_observers(LOG_LEVEL_INFO, *end, &scope, nullptr);
        assert_true(is_served("chunkline_step_held{job_name=\"j\",step=\"s\"} 0\n"));
    }
}

int main() {
    metrics_enable(NODE_WORKER);
    g_autoptr(Exporter) exporter = reader_exporter_new(&(Settings){.metrics = "127.0.0.1:0"}, &(Error){});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_docs_list_the_metrics_as_the_code_does),
        cmocka_unit_test(no_series_of_a_broker_or_a_worker_is_named_after_a_job),
        cmocka_unit_test(a_label_stays_text),
        cmocka_unit_test(a_raised_counter_never_falls),
        cmocka_unit_test(forgetting_a_step_spares_one_whose_name_begins_alike),
        cmocka_unit_test(a_histograms_buckets_add_up),
        cmocka_unit_test(a_step_is_held_until_it_is_released_or_ends),
        cmocka_unit_test(another_nodes_metric_is_passed_over),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
