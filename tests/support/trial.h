// A small job to put through faults, and the check that it ended as an undisturbed run would.
#pragma once

#include "tests/support/fixture.h"

constexpr int TRIAL_ITEMS = 300;
constexpr int TRIAL_CHUNK_SIZE = 15;
constexpr int TRIAL_CHUNKS = TRIAL_ITEMS / TRIAL_CHUNK_SIZE;
// A partitioned trial has a partition for each day, from 2024-03-01 on.
constexpr int TRIAL_DAYS = 5;

// For the node whose silence a test waits out. The others keep the default, which no load exhausts.
#define SHORT_LEASE "CHUNKLINE_LEASE_SECONDS=1"

typedef struct {
    Fixture *fixture;
    const char *mode;
    const char *target; // also the job's name
    const char *source; // its `_id`s count from 0
    const char *job;
    const char *handler; // nullptr if it is not partitioned
} Trial;

// Fills the source, and for `upsert` and `rebuild` the target too, and writes the job.
Trial trial_new(Fixture *fixture, const char *name, const char *mode);

// Writes the trial's job under another name, with a further line in its step. Returns the path.
const char *trial_job(const Trial *trial, const char *name, const char *step_line);

// The further arguments are settings. A trial's workers have one thread.
#define trial_reader(trial, ...) start_reader((trial)->fixture, (trial)->job __VA_OPT__(, ) __VA_ARGS__)
#define trial_faulty_worker(trial, ...) start_faulty_worker((trial)->fixture, WORDS(__VA_ARGS__))

// See tests/tools/faulty_worker.c.
Process *start_faulty_worker(Fixture *fixture, const char *const *settings);

void await_frozen(const Process *process);

// Makes one program's command conflict, after letting that many pass. It is tried again for ever, until the
// fail point is cleared or replaced.
void hold_command(Fixture *fixture, const char *program, const char *command, int passing);

// Lets workers start that many more chunks. fail_point_await tells when one of them is held at the next.
void hold_after_chunks(Fixture *fixture, int chunks);

typedef struct {
    Process *broker;
    Process *worker;
    Process *reader;
} Nodes;

constexpr int CHUNKS_BEFORE_HOLD = 5;

// Starts the three nodes, and returns when the job is held with CHUNKS_BEFORE_HOLD chunks committed.
// `reader_setting` may be nullptr.
Nodes trial_start_and_hold(const Trial *trial, const char *reader_setting);

// The target equals the server's own result.
void assert_target_is_right(const Trial *trial);

// The reader exits with 0 and exact counts, and the target is right.
void assert_completes(const Trial *trial, Process *reader);

// No receipt, staging collection or open transaction remains.
void assert_nothing_left(Fixture *fixture);

// Both of the last two.
void assert_ends_well(const Trial *trial, Process *reader);

int64_t open_transactions(Fixture *fixture);

typedef struct {
    Fixture fixture;
    void (*test)(const Trial *);
    const char *mode;
    const char *handler;
} TrialCase;

void trial_case_run(Fixture *fixture);

// Entries of a CMUnitTest array, for `static void name(const Trial *trial)`.
#define TRIAL_CASE(title, ...)                                                                               \
    {                                                                                                        \
        title, fixture_run, fixture_set_up, fixture_tear_down, &(TrialCase) {                                \
            {.test = trial_case_run}, __VA_ARGS__                                                            \
        }                                                                                                    \
    }
#define TRIAL(name, mode) TRIAL_CASE(#name "_in_" #mode, name, #mode, nullptr)
#define PARTITIONED_TRIAL(name, mode, handler)                                                               \
    TRIAL_CASE(#name "_in_" #mode "_" #handler, name, #mode, #handler)
#define TRIAL_IN_EVERY_MODE(name) TRIAL(name, insert), TRIAL(name, upsert), TRIAL(name, rebuild)
