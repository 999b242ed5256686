#include "reader_node/command/children.h"

#include "reader_node/task/tether.h"
#include "shared/base/threads.h"
#include "shared/wire/security.h"

#include <sys/wait.h>

// A worker's memory budget keeps about this many threads busy.
constexpr unsigned CPUS_PER_WORKER = 4;
constexpr int64_t WATCH_INTERVAL_MS = 100;

typedef struct {
    char *path;
    int parent_death_signal;
    pid_t pid; // 0 while it is not running
} Child;

struct Children {
    char *endpoint;
    GStrv environment;
    GArray *all; // the broker first
    pthread_t watcher;
    Monitor monitor;
    bool stopping;
};

static void start(const Children *children, Child *child) {
    Tether tether = {getpid(), child->parent_death_signal};
    g_autoptr(GError) cause = nullptr;
    if (!g_spawn_async(nullptr, (char *[]){child->path, nullptr}, children->environment,
                       G_SPAWN_DO_NOT_REAP_CHILD, tether_to_parent, &tether, &child->pid, &cause)) {
        LOG_ERROR_EVENT("child.failed", nullptr, nullptr, "%s", cause->message);
    }
}

// The kernel ties a child to the thread that started it, so this one starts them all and ends last.
static void *watch(void *argument) {
    Children *children = argument;
    do {
        for (guint index = 0; index < children->all->len; index++) {
            Child *child = &g_array_index(children->all, Child, index);
            int status = 0;
            if (child->pid && waitpid(child->pid, &status, WNOHANG) != 0) {
                LOG_WARNING_EVENT("child.died", nullptr, nullptr,
                                  "%s (pid %d) ended with %s %d; starting another", child->path, child->pid,
                                  WIFSIGNALED(status) ? "signal" : "exit code",
                                  WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
                child->pid = 0;
            }
            if (!child->pid) {
                start(children, child);
            }
        }
    } while (!monitor_sleep_unless(&children->monitor, &children->stopping, WATCH_INTERVAL_MS));
    // By now every ticket is done or void, so they hold nothing worth waiting for.
    for (guint index = 0; index < children->all->len; index++) {
        pid_t pid = g_array_index(children->all, Child, index).pid;
        if (pid) {
            kill(pid, SIGKILL);
            waitpid(pid, nullptr, 0);
        }
    }
    unlink(children->endpoint + strlen("ipc://"));
    return nullptr;
}

static char *program_beside_this_one(const char *name, Error *error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    if (access(path, X_OK) != 0) {
        error_set(error, ERROR_USAGE, nullptr, "cannot run %s: %s; keep the four programs in one folder",
                  path, g_strerror(errno));
        return nullptr;
    }
    return g_steal_pointer(&path);
}

static GStrv child_environment(const Settings *settings, const char *endpoint, unsigned threads) {
    GStrv environment = g_environ_setenv(g_get_environ(), "CHUNKLINE_BROKER", endpoint, true);
    environment = g_environ_unsetenv(environment, "CHUNKLINE_METRICS");
    // This process has warned of them already.
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        environment = settings_is_unknown(*name) ? g_environ_unsetenv(environment, *name) : environment;
    }
    g_autofree char *count = g_strdup_printf("%u", threads);
    environment = g_environ_setenv(environment, "CHUNKLINE_THREADS", count, true);
    // On a terminal the reader's account is enough.
    bool quiet = !settings->json_logs && settings->log_level == LOG_LEVEL_INFO;
    return quiet ? g_environ_setenv(environment, "CHUNKLINE_LOG_LEVEL", "warn", true) : environment;
}

static void release_child(void *child) {
    g_free(((Child *)child)->path);
}

Children *children_new(const Settings *settings, Error *error) {
    g_autofree char *socket_name = g_strdup_printf("run-%08x.sock", g_random_int());
    g_autofree char *broker = program_beside_this_one("chunkline-broker", error);
    g_autofree char *worker = broker ? program_beside_this_one("chunkline-worker", error) : nullptr;
    char *endpoint = worker ? security_private_endpoint(socket_name, error) : nullptr;
    if (!endpoint) {
        return nullptr;
    }
    unsigned cpus = available_cpus();
    unsigned workers = (cpus + CPUS_PER_WORKER - 1) / CPUS_PER_WORKER;
    Children *children = g_new(Children, 1);
    *children = (Children){
        .endpoint = endpoint,
        .environment = child_environment(
            settings, endpoint, settings->threads ? settings->threads : (cpus + workers - 1) / workers),
        .all = g_array_new(false, false, sizeof(Child)),
        .monitor = MONITOR_INIT};
    g_array_set_clear_func(children->all, release_child);
    // The broker has nothing to finish, and removes its socket.
    g_array_append_vals(children->all, &(Child){.path = g_strdup(broker), .parent_death_signal = SIGTERM}, 1);
    for (unsigned index = 0; index < workers; index++) {
        g_array_append_vals(children->all, &(Child){.path = g_strdup(worker), .parent_death_signal = SIGKILL},
                            1);
    }
    children->watcher = thread_start(watch, children);
    return children;
}

void children_destroy(Children *children) {
    monitor_raise(&children->monitor, &children->stopping);
    pthread_join(children->watcher, nullptr);
    g_array_unref(children->all);
    g_strfreev(children->environment);
    g_free(children->endpoint);
    g_free(children);
}

const char *children_endpoint(const Children *children) {
    return children->endpoint;
}
