#include "shared/metrics/exporter.h"
#include "shared/mongo/connection.h"
#include "shared/node/stop.h"
#include "worker_node/worker.h"

int main(int argc, char **argv) {
    startup_answer_options(NODE_WORKER, "Processes and bulk-writes chunks of any job. Runs until stopped.",
                           argc, argv);
    stop_on_signals();
    Settings settings;
    Error error = {};
    bool configured = startup(NODE_WORKER, &settings, &error) && connections_load("chunkline-worker", &error);
    g_autoptr(Exporter) exporter = configured ? exporter_new(NODE_WORKER, &settings, &error) : nullptr;
    g_autoptr(Link) link = exporter ? link_new(&settings, MESSAGE_WORKER_ALIVE, "worker", &error) : nullptr;
    return (int)(link ? worker_run(link, &settings) : startup_failed(&error));
}
