#include "broker/server.h"
#include "shared/metrics/exporter.h"
#include "shared/node/startup.h"
#include "shared/node/stop.h"

// When `chunkline run` is killed, the kernel sends SIGTERM for each of its threads that inherits the broker.
// The second would end the broker before it has removed its socket.
static void outlast_repeated_sigterm() {
    struct sigaction action;
    sigaction(SIGTERM, nullptr, &action);
    action.sa_flags &= (int)~SA_RESETHAND;
    sigaction(SIGTERM, &action, nullptr);
}

int main(int argc, char **argv) {
    startup_answer_options(NODE_BROKER, "Hands each chunk to one worker at a time. Runs until stopped.", argc,
                           argv);
    stop_on_signals();
    outlast_repeated_sigterm();
    Settings settings;
    Error error = {};
    g_autoptr(Exporter) exporter =
        startup(NODE_BROKER, &settings, &error) ? exporter_new(NODE_BROKER, &settings, &error) : nullptr;
    g_autoptr(Listener) listener = exporter ? listener_new(&settings, &error) : nullptr;
    if (!listener) {
        return startup_failed(&error);
    }
    LOG_EVENT("broker.started", nullptr,
              BCON_NEW("pid", BCON_INT32(getpid()), "endpoint", BCON_UTF8(listener->endpoint)),
              "version %s, listening at %s%s", CHUNKLINE_VERSION, listener->endpoint,
              listener->gate ? ", encrypted" : "");
    server_run(listener, &settings);
    LOG_EVENT("broker.stopped", nullptr, nullptr, "stopped");
    return EXIT_COMPLETED;
}
