// The threads that do units, and their side of the protocol. One thread calls all of this.
#pragma once

#include "shared/wire/message.h"

typedef struct Crew Crew;

typedef void (*CrewSend)(void *context, const Message *message);

// `bell` is rung when crew_collect has something to send.
Crew *crew_new(unsigned threads, int64_t lease_ms, int bell, CrewSend send, void *context);

// Waits for the units in hand. If a thread is stuck, the crew stays for the process's exit to clear away.
void crew_destroy(Crew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crew, crew_destroy)

// A chunk that is being written exists four times over: as items, as results, as a command and in the driver.
static inline size_t crew_credit(size_t memory_bytes) {
    return memory_bytes / 8;
}

// A WORK or a RECALL.
void crew_receive(Crew *crew, const Message *message);

// Sends the results that are ready.
void crew_collect(Crew *crew);

// Once a heartbeat: says which units are held, and gives up those of threads that are stuck.
void crew_heartbeat(Crew *crew);

// Recalls every unit, and takes no more.
void crew_close(Crew *crew);

// The threads that take work.
unsigned crew_capacity(const Crew *crew);

typedef struct {
    unsigned held;  // units, started or not
    unsigned busy;  // threads that have one
    unsigned stuck; // further threads, whose units are given up
} CrewLoad;

CrewLoad crew_load(Crew *crew);

bool crew_is_idle(const Crew *crew);
