#include "shared/base/threads.h"

#include <errno.h>
#include <sys/eventfd.h>

Monitor *monitor_enter(Monitor *monitor) {
    pthread_mutex_lock(&monitor->mutex);
    return monitor;
}

void monitor_leave(Monitor *monitor) {
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_wait(Monitor *monitor) {
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void monitor_notify(Monitor *monitor) {
    pthread_cond_broadcast(&monitor->changed);
}

bool monitor_sleep_unless(Monitor *monitor, const bool *flag, int64_t milliseconds) {
    int64_t until = g_get_monotonic_time() + (milliseconds * 1000);
    struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
    LOCKED(monitor);
    while (!*flag &&
           pthread_cond_clockwait(&monitor->changed, &monitor->mutex, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    return *flag;
}

void monitor_raise(Monitor *monitor, bool *flag) {
    LOCKED(monitor);
    *flag = true;
    monitor_notify(monitor);
}

pthread_t thread_start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    int failure = pthread_create(&thread, nullptr, run, argument);
    if (failure) {
        g_error("cannot start a thread: %s", g_strerror(failure));
    }
    return thread;
}

int bell_new() {
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        g_error("cannot open an eventfd: %s", g_strerror(errno));
    }
    return bell;
}

void bell_ring(int bell) {
    eventfd_write(bell, 1);
}

void bell_silence(int bell) {
    eventfd_t rings;
    eventfd_read(bell, &rings);
}
