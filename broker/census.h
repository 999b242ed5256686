// What the broker tells of itself: its workers to a roll call, and its load to the metrics.
#pragma once

#include "broker/dispatch.h"

// The body of the answer to a ROLL_CALL.
GBytes *census_of_workers(const Dispatch *dispatch);

void census_measure(const Dispatch *dispatch);

// For each message that the broker sends.
void census_count_sent(const Message *message);
