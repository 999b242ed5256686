// What all lanes have found, in memory that their processes share.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "tests/chaos/faults.h"

constexpr int MOST_FAULTS = 100'000;
constexpr int MOST_LANES = 64;
constexpr int UNTIMED = -1;
// The exit code if all results are right, but work was slow to resume.
constexpr int EXIT_LATE = 3;

// A fault that struck a job in progress.
typedef struct {
    const Fault *fault;
    int lasted_ms;
    int resumed_ms; // after its end; UNTIMED if it overlapped with another
} Blow;

typedef struct {
    atomic_int rounds;
    atomic_int surprises;
    atomic_int blow_count;
    _Atomic uint32_t seed_in_lane[MOST_LANES];
    Blow blows[2 * MOST_FAULTS]; // rounds in hand are finished, which overshoots
} Score;

// Call it before the lanes are forked.
Score *score_new(void);

// For a round that ended like the undisturbed one. Returns the number of faults in all so far.
int score_add_round(Score *score, const GArray *blows, int surprises);

// Prints a table by kind of fault. Returns how often work took longer than `bound_ms` to resume.
int score_print(const Score *score, int bound_ms);
