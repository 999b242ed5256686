// Many workers and jobs around the real dispatcher, with no faults, for its cost and its fairness.
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t workers; // of one to four threads
    uint32_t jobs;
    uint32_t window; // the most chunks that a job has out
    uint64_t credit; // of a worker's thread, in chunks
    int64_t chunks;  // to do in all
} Crowd;

typedef struct {
    double microseconds_per_chunk; // of the dispatcher's CPU, with the heartbeats' share
    // The least work over the most, so 1 is even:
    double among_workers;
    double among_threads; // the same for each worker's work per thread
    double among_jobs;
    double busy; // the part of the time for which threads had work
} CrowdOutcome;

CrowdOutcome crowd_run(Crowd crowd);
