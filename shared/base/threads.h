// Locks and wake-ups, on POSIX threads because ThreadSanitizer cannot see GLib's.
#pragma once

#include <glib.h>
#include <pthread.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Monitor;

#define MONITOR_INIT {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}

Monitor *monitor_enter(Monitor *monitor);
void monitor_leave(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_leave)

// Holds the lock until the end of the block.
#define LOCKED(monitor) [[maybe_unused]] g_autoptr(Monitor) held_monitor = monitor_enter(monitor)

// With the lock held.
void monitor_wait(Monitor *monitor);
void monitor_notify(Monitor *monitor);

// Without the lock: sleeps, unless `*flag` is or becomes true under the lock. Returns the flag.
bool monitor_sleep_unless(Monitor *monitor, const bool *flag, int64_t milliseconds);

// Sets such a flag and wakes the sleepers.
void monitor_raise(Monitor *monitor, bool *flag);

// Like memory, threads and descriptors are taken for granted: without them the process ends.
pthread_t thread_start(void *(*run)(void *), void *argument);

// A descriptor with which a thread wakes another's poll.
int bell_new();
void bell_ring(int bell);
void bell_silence(int bell);
