#pragma once

#include <glib.h>

// Milliseconds that only go forward, for timeouts.
static inline int64_t clock_ms() {
    return g_get_monotonic_time() / 1000;
}

// Milliseconds since 1970, for people to read.
static inline int64_t wall_clock_ms() {
    return g_get_real_time() / 1000;
}
