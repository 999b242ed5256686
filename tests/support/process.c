#include "tests/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/give_up.h"
#include "tests/support/waiting.h"

typedef struct {
    char *path;
    char *text;
} Capture;

// It is reaped only when freed, so that its id, which also names its session, is never someone else's.
struct Process {
    char *name;
    pid_t id;
    int exit_code;
    struct rusage usage;
    Capture output;
    Capture log;
};

static int capture_open(Capture *capture, const char *folder, const char *name, const char *extension) {
    capture->path = g_strdup_printf("%s/%s-XXXXXX.%s", folder, name, extension);
    int file = g_mkstemp_full(capture->path, O_WRONLY | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) {
        give_up("%s: %s", capture->path, g_strerror(errno));
    }
    return file;
}

static const char *capture_read(Capture *capture) {
    g_clear_pointer(&capture->text, g_free);
    capture->text = file_text(capture->path);
    return capture->text;
}

static void capture_release(Capture *capture) {
    g_free(capture->path);
    g_free(capture->text);
}

static char **environment_with(const char *folder, const char *const *settings) {
    char **environment = g_environ_setenv(g_get_environ(), "TMPDIR", folder, true);
    g_auto(GStrv) inherited = g_listenv();
    for (char **name = inherited; *name; name++) {
        if (g_str_has_prefix(*name, "CHUNKLINE_")) {
            environment = g_environ_unsetenv(environment, *name);
        }
    }
    for (; *settings; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        environment = parts[1] ? g_environ_setenv(environment, parts[0], parts[1], true)
                               : g_environ_unsetenv(environment, parts[0]);
    }
    return environment;
}

static void prepare_child(void *parent) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(pid_t *)parent) {
        _exit(EXIT_FAILURE);
    }
    // A shell ignores SIGINT in its background jobs, and both that and the mask are inherited.
    signal(SIGINT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

Process *process_start(const char *folder, const char *const *command, const char *const *settings) {
    Process *process = g_new0(Process, 1);
    process->name = g_path_get_basename(command[0]);
    int output = capture_open(&process->output, folder, process->name, "out");
    int log = capture_open(&process->log, folder, process->name, "log");
    g_auto(GStrv) environment = environment_with(folder, settings);
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD;
    pid_t parent = getpid();
    GError *error = nullptr;
    if (!g_spawn_async_with_fds(nullptr, (char **)command, environment, flags, prepare_child, &parent,
                                &process->id, -1, output, log, &error)) {
        give_up("%s", error->message);
    }
    close(output);
    close(log);
    return process;
}

// A child may lead a session of its own, as those of `chunkline run` do.
static bool is_alive_in_family(pid_t id, pid_t head) {
    static const char PARENT[] = "PPid:";
    pid_t session = getsid(id);
    g_autofree char *path = g_strdup_printf("/proc/%d/status", id);
    g_autofree char *status = nullptr;
    if ((session != head && session != id) || !g_file_get_contents(path, &status, nullptr, nullptr) ||
        strstr(status, "State:\tZ")) {
        return false;
    }
    const char *parent = strstr(status, PARENT);
    return session == head ||
           (parent && getsid((pid_t)g_ascii_strtoll(parent + strlen(PARENT), nullptr, 10)) == head);
}

GArray *process_family(const Process *process) {
    GArray *family = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, nullptr);
    for (const char *entry; (entry = g_dir_read_name(processes));) {
        pid_t id = (pid_t)g_ascii_strtoll(entry, nullptr, 10);
        if (id > 0 && is_alive_in_family(id, process->id)) {
            g_array_append_val(family, id);
        }
    }
    return family;
}

// Returns how many it reached. As with kill, signal 0 sends nothing.
static unsigned signal_family(const Process *process, int signal) {
    unsigned alive = 0;
    g_autoptr(GArray) family = process_family(process);
    for (unsigned index = 0; index < family->len; index++) {
        alive += kill(g_array_index(family, pid_t, index), signal) == 0;
    }
    return alive;
}

unsigned process_family_size(const Process *process) {
    return signal_family(process, 0);
}

void process_free(Process *process) {
    process_signal(process, SIGKILL);
    WAIT_UNTIL(signal_family(process, SIGKILL) == 0);
    waitpid(process->id, nullptr, 0);
    capture_release(&process->output);
    capture_release(&process->log);
    g_free(process->name);
    g_free(process);
}

const char *process_name(const Process *process) {
    return process->name;
}

pid_t process_id(const Process *process) {
    return process->id;
}

void process_signal(const Process *process, int signal) {
    kill(process->id, signal);
}

bool process_running(Process *process) {
    siginfo_t end = {};
    // Only the bare system call gives the usage without reaping.
    syscall(SYS_waitid, P_PID, process->id, &end, WEXITED | WNOHANG | WNOWAIT, &process->usage);
    process->exit_code = end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
    return end.si_pid == 0;
}

bool process_ends_within(Process *process, int milliseconds) {
    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, process->id, 0), .events = POLLIN};
    if (end.fd < 0) {
        give_up("pidfd_open: %s", g_strerror(errno));
    }
    TEMP_FAILURE_RETRY(poll(&end, 1, milliseconds));
    close(end.fd);
    return !process_running(process);
}

int process_wait_within(Process *process, int seconds) {
    if (!process_ends_within(process, seconds * 1000)) {
        give_up("%s still runs after %d s", process->name, seconds);
    }
    return process->exit_code;
}

int process_wait(Process *process) {
    return process_wait_within(process, PATIENCE_SECONDS);
}

int process_stop(Process *process, int signal) {
    process_signal(process, signal);
    return process_wait(process);
}

size_t process_peak_bytes(const Process *process) {
    return (size_t)process->usage.ru_maxrss * 1024;
}

double process_cpu_seconds(const Process *process) {
    struct timeval sum;
    timeradd(&process->usage.ru_utime, &process->usage.ru_stime, &sum);
    return (double)sum.tv_sec + ((double)sum.tv_usec / G_USEC_PER_SEC);
}

const char *process_output(Process *process) {
    return capture_read(&process->output);
}

const char *process_log(Process *process) {
    return capture_read(&process->log);
}
