// Starts and initiates a private replica set, runs a command with it, and leaves nothing behind.
// tests/scripts/with-mongod.sh finds MongoDB, then hands over to this.
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/support/files.h"
#include "tests/support/give_up.h"
#include "tests/support/mongod.h"

static char *folder;
static Mongod *server;

static void clean_up(void) {
    g_clear_pointer(&server, mongod_free);
    g_clear_pointer(&folder, scratch_remove);
}

static void prepare_command(void *mask) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, nullptr);
}

// The command stays in the foreground, with this program's terminal.
static pid_t start_command(char **command, sigset_t *mask) {
    g_setenv("TEST_MONGO_URI", server->uri, true);
    g_setenv("TMPDIR", folder, true); // so that an interrupted command's files are removed too
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN |
                        G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    pid_t child = 0;
    GError *error = nullptr;
    if (!g_spawn_async(nullptr, command, nullptr, flags, prepare_command, mask, &child, &error)) {
        give_up("%s", error->message);
    }
    return child;
}

static int wait_for_command(pid_t child, const sigset_t *signals) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int received = sigwaitinfo(signals, nullptr);
        if (received > 0 && received != SIGCHLD) {
            kill(child, received);
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int count, char **arguments) {
    if (count < 2) {
        give_up("usage: with-mongod.sh COMMAND...");
    }
    sigset_t signals;
    sigset_t original;
    sigemptyset(&signals);
    static const int HANDLED[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGCHLD};
    for (size_t i = 0; i < G_N_ELEMENTS(HANDLED); i++) {
        sigaddset(&signals, HANDLED[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, &original);

    atexit(clean_up);
    folder = scratch_new();
    server = mongod_start(folder, (MongodOptions){});
    return wait_for_command(start_command(arguments + 1, &original), &signals);
}
