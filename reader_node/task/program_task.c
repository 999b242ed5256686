// The tasklet `{exec: [PROGRAM, ARGUMENT...]}`.
#include "reader_node/task/program_arguments.h"
#include "reader_node/task/program_output.h"
#include "reader_node/task/tasklet.h"
#include "reader_node/task/tether.h"
#include "shared/node/stop.h"
#include "shared/step/keys.h"

#include <poll.h>
#include <sys/wait.h>

constexpr int WATCH_INTERVAL_MS = 100;
constexpr int64_t RETRY_PAUSE_MS = 100;

static const char *program_of(Value task) {
    return value_text(value_field(value_field(task, "exec"), "0"));
}

bool program_task_check(Value task, Error *error) {
    const char *program = program_of(task);
    if (value_field(task, "exec").type != BSON_TYPE_ARRAY || !program || !*program) {
        return FAIL_AT(error, key_place(task, "exec"),
                       "`exec` must be a list of a program's name, as text, and its arguments, as in "
                       "[./notify.sh, done]; no shell splits or expands them");
    }
    g_auto(GStrv) arguments = program_arguments(task, error);
    return arguments;
}

char *program_task_describe(Value task) {
    return g_strconcat("the program ", program_of(task), nullptr);
}

// The names lack our prefix, so that a program may run `chunkline` with no warning of unknown variables.
static GStrv environment_of(const Turn *turn) {
    GStrv environment = g_environ_unsetenv(g_get_environ(), "CHUNKLINE_SECRET");
    // The port is this reader's, and the program may run a job of its own.
    environment = g_environ_unsetenv(environment, "CHUNKLINE_METRICS");
    environment = g_environ_setenv(environment, "PWD", job_folder(turn->execution->job), true);
    environment = g_environ_setenv(environment, "TASK_JOB", turn->scope.job, true);
    environment = g_environ_setenv(environment, "TASK_INSTANCE", turn->scope.instance, true);
    return g_environ_setenv(environment, "TASK_STEP", turn->scope.step, true);
}

static const char *remedy_for(const GError *cause, const char *folder, const char *program) {
    g_autofree char *path = g_canonicalize_filename(program, folder);
    if (cause->code == G_SPAWN_ERROR_ACCES) {
        return "; make it executable with `chmod +x`";
    }
    if (cause->code != G_SPAWN_ERROR_NOENT) {
        return "";
    }
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return strchr(program, ' ') ? "; no shell splits it, so make each argument an entry of the list"
                                    : "; a path starts from the job file's folder, and a bare name from PATH";
    }
    return strchr(program, '/')
               ? "; its `#!` line names a missing interpreter, or ends with a carriage return"
               : "; put `./` before a program in the job file's folder";
}

// Returns the wait status. The pipes alone tell nothing: the program may close them, or leave them to others.
static int supervise(pid_t pid, ProgramOutput outputs[static 2], Lease *lease) {
    int status = 0;
    for (int pause = 1; waitpid(pid, &status, WNOHANG) == 0; pause = MIN(pause + 1, WATCH_INTERVAL_MS)) {
        if (lease_is_lost(lease)) {
            kill(-pid, SIGKILL);
        }
        struct pollfd pipes[] = {{.fd = outputs[0].pipe, .events = POLLIN},
                                 {.fd = outputs[1].pipe, .events = POLLIN}};
        poll(pipes, G_N_ELEMENTS(pipes), pause);
        for (size_t index = 0; index < G_N_ELEMENTS(pipes); index++) {
            if (pipes[index].revents && program_output_read(&outputs[index]) == 0) {
                pause = 0;
            }
        }
    }
    program_output_finish(&outputs[0]);
    program_output_finish(&outputs[1]);
    return status;
}

// A program that ran and failed is ERROR_TRANSIENT.
static bool run_once(const Turn *turn, GStrv arguments, Error *error) {
    const char *folder = job_folder(turn->execution->job);
    g_auto(GStrv) environment = environment_of(turn);
    ProgramOutput outputs[] = {{.stream = "stdout", .scope = &turn->scope},
                               {.stream = "stderr", .scope = &turn->scope}};
    pid_t pid = 0;
    g_autoptr(GError) cause = nullptr;
    // GLib closes our other descriptors, and gives it /dev/null to read.
    if (!g_spawn_async_with_pipes(folder, arguments, environment,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_CLOEXEC_PIPES,
                                  tether_to_parent, &(Tether){getpid(), SIGKILL}, &pid, nullptr,
                                  &outputs[0].pipe, &outputs[1].pipe, &cause)) {
        return FAIL(error, ERROR_PERMANENT, "%s%s", cause->message, remedy_for(cause, folder, arguments[0]));
    }
    int status = supervise(pid, outputs, turn->execution->lease);
    g_free(outputs[0].last_line);
    g_autofree char *complaint = outputs[1].last_line;
    if (lease_is_lost(turn->execution->lease)) {
        return fail_taken_over(error);
    }
    return status == 0 || FAIL(error, ERROR_TRANSIENT, "the program %s ended with %s %d%s%s", arguments[0],
                               WIFSIGNALED(status) ? "signal" : "exit code",
                               WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
                               complaint ? ": " : "", complaint ? complaint : "");
}

Status program_task_run(Turn *turn, Value task, int64_t retry_limit, Error *error) {
    g_auto(GStrv) arguments = program_arguments(task, error);
    for (int64_t failures = 0; arguments; failures++) {
        if (run_once(turn, arguments, error)) {
            return STATUS_COMPLETED;
        }
        if (error->kind != ERROR_TRANSIENT || failures >= retry_limit) {
            break;
        }
        LOG_WARNING_EVENT("task.retrying", &turn->scope, nullptr, "%s; running it again", error->message);
        g_usleep((gulong)(RETRY_PAUSE_MS << MIN(failures, 4)) * 1000);
        if (stop_requested()) {
            return STATUS_STOPPED;
        }
    }
    return STATUS_FAILED;
}
