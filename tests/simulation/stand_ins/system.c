// Stands in for shared/base/threads.c, and for the clock, chance, signals and the log.
#include "shared/base/threads.h"
#include "shared/node/stop.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/fibers.h"

#include <poll.h>

// A process has one bell. This is no descriptor, so closing it does nothing.
constexpr int BELL = -2;

Monitor *monitor_enter(Monitor *monitor) {
    // Another thread may get there first.
    if (one_in(16)) {
        fiber_sleep(random_below(world.scenario.database_pace));
    }
    while (pthread_mutex_trylock(&monitor->mutex) != 0) {
        fiber_wait(monitor, NEVER);
    }
    return monitor;
}

void monitor_leave(Monitor *monitor) {
    pthread_mutex_unlock(&monitor->mutex);
    fibers_signal(monitor, world.now);
}

static void wait_until(Monitor *monitor, int64_t deadline) {
    monitor_leave(monitor);
    fiber_wait(&monitor->changed, deadline);
    monitor_enter(monitor);
}

void monitor_wait(Monitor *monitor) {
    wait_until(monitor, NEVER);
}

void monitor_notify(Monitor *monitor) {
    fibers_signal(&monitor->changed, world.now);
}

bool monitor_sleep_unless(Monitor *monitor, const bool *flag, int64_t milliseconds) {
    int64_t deadline = world.now + (milliseconds * MILLISECOND);
    LOCKED(monitor);
    while (!*flag && world.now < deadline) {
        wait_until(monitor, deadline);
    }
    return *flag;
}

void monitor_raise(Monitor *monitor, bool *flag) {
    LOCKED(monitor);
    *flag = true;
    monitor_notify(monitor);
}

pthread_t thread_start(void *(*run)(void *), void *argument) {
    return fiber_start(world.process, run, argument);
}

REPLACE(pthread_join);
int simulated_pthread_join(pthread_t thread, void **) {
    fiber_join(thread);
    return 0;
}

int bell_new() {
    return BELL;
}

void bell_ring(int) {
    world.process->bell_rung = true;
    fibers_signal(world.process, world.now);
}

void bell_silence(int) {
    world.process->bell_rung = false;
}

// The local handler waits for its bell with this.
REPLACE(poll);
int simulated_poll(struct pollfd *, nfds_t, int milliseconds) {
    if (!world.process->bell_rung) {
        fiber_wait(world.process, world.now + (milliseconds * MILLISECOND));
    }
    return world.process->bell_rung;
}

REPLACE(g_get_monotonic_time);
gint64 simulated_g_get_monotonic_time() {
    return world.now;
}

REPLACE(g_get_real_time);
gint64 simulated_g_get_real_time() {
    return world.now;
}

REPLACE(g_usleep);
void simulated_g_usleep(gulong microseconds) {
    fiber_sleep((int64_t)microseconds);
}

REPLACE(g_random_double_range);
gdouble simulated_g_random_double_range(gdouble least, gdouble most) {
    return least + (double)random_below((int64_t)(most - least));
}

REPLACE(g_uuid_string_random);
gchar *simulated_g_uuid_string_random() {
    return g_strdup_printf("%012" PRIx64, random_bits() >> 16);
}

REPLACE(stop_requested);
bool simulated_stop_requested() {
    return world.process->stopping || world.process->crashed;
}

REPLACE(log_event);
void simulated_log_event(LogLevel, const char *event, const LogScope *, bson_t *fields, const char *format,
                         ...) {
    bson_destroy(fields);
    if (world.tracing) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments); // NOLINT(clang-analyzer-security.VAList): it does not know the va_start of C23.
        trace_line("logs %s: %s", event, message);
    }
}
