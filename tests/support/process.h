// A child process whose output is kept in files. It dies with the thread that started it.
#pragma once

#include <glib.h>
#include <signal.h>

typedef struct Process Process;

// A nullptr-terminated list of strings.
#define WORDS(...) ((const char *const[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})

// Runs `command`, found on the PATH, with no input. It inherits no CHUNKLINE_ variable, and its TMPDIR is
// `folder`, where its output goes too. Each of `settings` is "NAME=VALUE", or "NAME" to unset; the last wins.
Process *process_start(const char *folder, const char *const *command, const char *const *settings);

// Kills what is left of the process and its descendants.
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

const char *process_name(const Process *process);
pid_t process_id(const Process *process);
void process_signal(const Process *process, int signal);
bool process_running(Process *process);

// How many of the process and its descendants are alive, orphans included.
unsigned process_family_size(const Process *process);
GArray *process_family(const Process *process); // their pid_t; the caller frees it

// Waits at most that long.
bool process_ends_within(Process *process, int milliseconds);

// The exit code, or 128 plus the signal that ended it. Gives up if it does not end in time.
int process_wait(Process *process);
int process_wait_within(Process *process, int seconds);

// Signals, then waits.
int process_stop(Process *process, int signal);

// The peak resident size of a process that has ended.
size_t process_peak_bytes(const Process *process);

// The user and system time of a process that has ended, with that of the descendants that were waited for.
double process_cpu_seconds(const Process *process);

// Standard output and standard error so far, valid until the next such call on this process.
const char *process_output(Process *process);
const char *process_log(Process *process);
