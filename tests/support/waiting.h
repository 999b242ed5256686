// Tests wait for a condition, never for a time.
#pragma once

#include <stdint.h>

// Long enough for a sanitized build on a busy machine.
constexpr int PATIENCE_SECONDS = 60;

typedef struct {
    int64_t started; // monotonic microseconds
    int seconds;
} Patience;

Patience patience_for(int seconds);

// Sleeps a moment before the next look; gives up, naming what was awaited, once the time is over.
void patience_pause(Patience patience, const char *awaited);

#define WAIT_WITHIN(seconds, condition)                                                                      \
    for (Patience patience = patience_for(seconds); !(condition);)                                           \
    patience_pause(patience, __FILE__ ": " #condition)

#define WAIT_UNTIL(condition) WAIT_WITHIN(PATIENCE_SECONDS, condition)
