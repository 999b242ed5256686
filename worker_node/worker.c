#include "worker_node/worker.h"

#include "shared/base/threads.h"
#include "shared/metrics/health.h"
#include "shared/mongo/connection.h"
#include "shared/node/stop.h"
#include "worker_node/metrics.h"

static void send_to_broker(void *link, const Message *message) {
    worker_metrics_count(message);
    link_send(link, message);
}

// The broker must hear that there is no room before it hears of the units that are given back.
static void leave(Link *link, Crew *crew) {
    link_send_heartbeat(link, 0, 0);
    crew_close(crew);
    if (!crew_is_idle(crew)) {
        LOG_EVENT("worker.stopping", nullptr, nullptr, "finishing the chunks in hand");
    }
}

ExitCode worker_run(Link *link, const Settings *settings) {
    unsigned threads = settings->threads ? settings->threads : available_cpus();
    LOG_EVENT("worker.started", nullptr,
              BCON_NEW("pid", BCON_INT32(getpid()), "threads", BCON_INT64(threads)),
              "version %s, %u threads, broker %s, database %s", CHUNKLINE_VERSION, threads,
              link_endpoint(link), connections_describe());
    int bell = bell_new();
    g_autoptr(Crew) crew = crew_new(threads, settings->lease_ms, bell, send_to_broker, link);
    worker_metrics_start();
    g_autoptr(Vitals) vitals = vitals_new();
    bool leaving = false;
    while (!leaving || !crew_is_idle(crew)) {
        g_auto(Message) message = {};
        LinkEvent event = link_wait(link, bell, &message);
        if (event == LINK_MESSAGE) {
            crew_receive(crew, &message);
        } else if (event == LINK_BELL) {
            crew_collect(crew);
        } else {
            link_send_heartbeat(link, crew_capacity(crew), crew_credit(settings->memory_bytes));
            crew_heartbeat(crew);
            worker_metrics_sample(crew);
            vitals_beat(vitals, link_is_up(link));
        }
        if (!leaving && (stop_requested() || crew_capacity(crew) == 0)) {
            leaving = true;
            leave(link, crew);
        }
    }
    if (!stop_requested()) {
        LOG_ERROR_EVENT("worker.stopped", nullptr, nullptr, "every thread is stuck; start the worker again");
        return EXIT_FAILED;
    }
    LOG_EVENT("worker.stopped", nullptr, nullptr, "stopped");
    return EXIT_COMPLETED;
}
