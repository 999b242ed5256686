// The broker, two workers and the reader of one run, looked after as an operator would: whatever ends too
// soon is started again with the same command.
#pragma once

#include "tests/chaos/hosts.h"
#include "tests/support/process.h"

typedef struct {
    char *folder;
    GPtrArray *settings;
    Process *on[HOST_COUNT];
    bool step_completed; // by a reader that has been replaced
    bool done;           // a reader has said so with its exit code
    int surprises;       // exits that no fault asked for
} Nodes;

// Logs go into `folder`. The settings are for every node.
Nodes *nodes_start(const char *folder, const char *const *settings);

// Stops them with SIGTERM, which each must survive to exit well.
void nodes_stop(Nodes *nodes);

// Returns the process that was there before, which the caller frees.
Process *nodes_replace(Nodes *nodes, Host host);
void nodes_restart(Nodes *nodes, Host host);

// Restarts those that have ended, and gives up if one has crashed. Returns `done`.
bool nodes_tend(Nodes *nodes);

// No reader has completed the step yet.
bool nodes_are_at_work(Nodes *nodes);
