// The simulated processes' threads. One runs at a time, until it waits; then the clock jumps to whichever is
// due next. Times are in microseconds.
#pragma once

#include "tests/simulation/world/world.h"

constexpr int64_t NEVER = INT64_MAX;

// Returns its number.
uint64_t fiber_start(Process *process, void *(*run)(void *), void *argument);
void fiber_join(uint64_t number);

// Waits for a signal, but no longer than `until`; and then for as long as its process is frozen.
void fiber_wait(const void *signal, int64_t until);
void fiber_sleep(int64_t duration);

// Those that wait for the signal go on at that time, at the latest.
void fibers_signal(const void *signal, int64_t at);

// Runs the fiber that is due next, until it waits. False if none ever will be.
bool fibers_step();
size_t fibers_count();
