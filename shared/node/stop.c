#include "shared/node/stop.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool requested;

static void request_stop([[maybe_unused]] int signal_number) {
    requested = true;
}

void stop_on_signals() {
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGINT, &action, nullptr);
    // The writes that raise these fail with an error of their own.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void stop_request() {
    requested = true;
}

bool stop_requested() {
    return requested;
}
