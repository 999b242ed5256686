// The state of one run: its clock, its chance, its processes and its verdict.
#pragma once

#include "shared/mongo/connection.h"
#include "shared/node/settings.h"
#include "tests/simulation/world/scenario.h"

constexpr int64_t MILLISECOND = 1000;
constexpr int64_t SECOND = 1000 * MILLISECOND;
constexpr int64_t LEASE = SECOND;
// The product takes a time of 0 for none.
constexpr int64_t DAWN = 1000 * SECOND;

typedef struct {
    Role role;
    char name[16];
    Settings settings;
    Connection connection;
    int64_t started_at;
    int64_t frozen_until;
    int64_t term; // of a reader's lease
    // It runs on, so that it frees its memory, but nothing that it does has any effect.
    bool crashed;
    bool stopping;
    bool ended;
    bool bell_rung;
    GQueue inbox;      // see network.c
    GPtrArray *chunks; // that a reader's delivery holds
} Process;

typedef enum {
    FAULT_MESSAGE_LOST,
    FAULT_MESSAGE_DOUBLED,
    FAULT_MESSAGE_DELAYED,
    FAULT_REQUEST_LOST,
    FAULT_REQUEST_SLOW,
    FAULT_REQUEST_LATE,
    FAULT_REPLY_LOST,
    FAULT_FAILOVER,
    FAULT_READER_CRASH, // these three are in the order of Role
    FAULT_BROKER_CRASH,
    FAULT_WORKER_CRASH,
    FAULT_FREEZE,
    FAULT_STOP,
    FAULT_COUNT,
} Fault;

typedef struct {
    Scenario scenario;
    uint64_t chance;
    int64_t now;
    int64_t faults_end_at;
    int64_t calm_at; // when the last fault has played out
    GPtrArray *processes;
    Process *process; // that is running
    int64_t faults[FAULT_COUNT];
    int32_t upsets;
    guint widest_window; // in chunks
    bool completed;
    char *violation; // the first
    bool tracing;
} World;

extern World world;

uint64_t random_bits();
int64_t random_below(int64_t bound);
bool one_in(int64_t rate); // never, for 0

// The world owns it.
Process *process_new(Role role);
void process_destroy(Process *process);

static inline bool process_is_live(const Process *process) {
    return !process->crashed && !process->ended;
}

[[gnu::format(printf, 1, 2)]] void trace_line(const char *format, ...);
#define TRACE(...) (world.tracing ? trace_line(__VA_ARGS__) : (void)0)

// Ends the run in red.
[[gnu::format(printf, 1, 2)]] void violate(const char *format, ...);
