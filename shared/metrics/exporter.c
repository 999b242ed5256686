#include "shared/metrics/exporter.h"

#include "shared/base/clock.h"
#include "shared/metrics/health.h"
#include "shared/metrics/http.h"
#include "shared/metrics/registry.h"
#include "shared/node/startup.h"

#include <microhttpd.h>

struct Exporter {
    Node node;
    int64_t lease_ms;
    HttpServer *server;
};

static void count_event(LogLevel level, const char *event, const LogScope *, Value) {
    if (level >= LOG_LEVEL_WARN) {
        metric_add(METRIC_LOG_EVENTS, LABELS(LOG_LEVEL_NAMES[level]), 1);
    }
    if (g_str_equal(event, "database.waiting")) {
        metric_add(METRIC_DATABASE_WAITS, LABELS(), 1);
    }
}

static void measure_process() {
    struct timespec used = {};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    metric_set(METRIC_CPU_SECONDS, LABELS(), (double)used.tv_sec + ((double)used.tv_nsec / 1e9));
    g_autofree char *pages = nullptr;
    if (g_file_get_contents("/proc/self/statm", &pages, nullptr, nullptr)) {
        metric_set(METRIC_RESIDENT_BYTES, LABELS(),
                   g_ascii_strtod(pages + strcspn(pages, " "), nullptr) * getpagesize());
    }
}

static HttpAnswer verdict(const char *trouble) {
    return (HttpAnswer){trouble ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK, "text/plain",
                        g_strconcat(trouble ? trouble : "ok", "\n", nullptr)};
}

static HttpAnswer answer(void *context, const char *path) {
    const Exporter *exporter = context;
    Health health = health_check(exporter->node, exporter->lease_ms);
    if (g_str_equal(path, "/healthz")) {
        return verdict(health.unhealthy);
    }
    if (g_str_equal(path, "/readyz")) {
        return verdict(health.unready);
    }
    if (!g_str_equal(path, "/metrics")) {
        return (HttpAnswer){MHD_HTTP_NOT_FOUND, "text/plain",
                            g_strdup("try /metrics, /healthz or /readyz\n")};
    }
    metric_set(METRIC_HEALTHY, LABELS(), !health.unhealthy);
    metric_set(METRIC_READY, LABELS(), !health.unready);
    measure_process();
    return (HttpAnswer){MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", metrics_render()};
}

Exporter *exporter_new(Node node, const Settings *settings, Error *error) {
    g_autoptr(Exporter) exporter = g_new(Exporter, 1);
    *exporter = (Exporter){.node = node, .lease_ms = settings->lease_ms};
    if (!settings->metrics) {
        return g_steal_pointer(&exporter);
    }
    metrics_enable(node);
    metric_set(METRIC_BUILD_INFO, LABELS(node_name(node), CHUNKLINE_VERSION), 1);
    metric_set(METRIC_START_TIME, LABELS(), (double)wall_clock_ms() / 1000);
    for (LogLevel level = LOG_LEVEL_WARN; level <= LOG_LEVEL_ERROR; level++) {
        metric_set(METRIC_LOG_EVENTS, LABELS(LOG_LEVEL_NAMES[level]), 0);
    }
    log_add_observer(count_event);
    exporter->server = http_server_new(settings->metrics, answer, exporter, error);
    if (!exporter->server) {
        error_prefix(error, "cannot listen at %s (CHUNKLINE_METRICS)", settings->metrics);
        return nullptr;
    }
    LOG_EVENT("metrics.started", nullptr, BCON_NEW("address", BCON_UTF8(settings->metrics)),
              "serving /metrics, /healthz and /readyz at %s", settings->metrics);
    return g_steal_pointer(&exporter);
}

void exporter_destroy(Exporter *exporter) {
    g_clear_pointer(&exporter->server, http_server_destroy);
    g_free(exporter);
}
