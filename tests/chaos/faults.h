// The kinds of fault. Each strikes, lasts a seeded while, and ends.
#pragma once

#include "tests/chaos/cluster.h"
#include "tests/chaos/jobs.h"
#include "tests/chaos/nodes.h"

// What a fault acts on.
typedef struct {
    Cluster *cluster;
    Nodes *nodes;
    ChaosJob job;
    char *output_folder;
    int lease_ms;
    GRand *random;

    // Of the fault in hand.
    Host host;
    Process *old_reader;
    Mongod *old_primary;
} Scene;

typedef enum {
    NEEDS_WORKERS = 1 << 0,
    NEEDS_ROOT = 1 << 1,
    NEEDS_ONE_MEMBER = 1 << 2,
    NEEDS_THREE_MEMBERS = 1 << 3,
    NEEDS_OUTPUT_FILE = 1 << 4,
} Needs;

typedef struct {
    const char *name;
    bool (*strike)(Scene *scene);    // false if it found nothing to hit
    void (*end)(Scene *scene);       // may be nullptr
    void (*follow_up)(Scene *scene); // once work has resumed; may be nullptr
    Host host;                       // that it hits; HOST_FIRST_WORKER stands for either
    unsigned needs;
    bool replaces_reader;
    int weight; // how often it is drawn
} Fault;

constexpr size_t FAULT_KINDS = 20;
extern const Fault FAULTS[FAULT_KINDS];

// One that suits the scene and whose name matches the pattern, or nullptr.
const Fault *fault_draw(Scene *scene, const char *pattern);

// Sleeps for a seeded time.
void scene_pause(Scene *scene, int least_ms, int most_ms);
