// Ties a child process to the thread that starts it.
#pragma once

#include <sys/types.h>

typedef struct {
    pid_t parent;
    int signal_number; // that the child gets when that thread ends
} Tether;

// A GSpawnChildSetupFunc for a Tether. The child also leads a session and a process group of its own.
void tether_to_parent(void *tether);
