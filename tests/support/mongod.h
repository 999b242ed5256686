// A private server on a free loopback port, with test commands enabled. `mongod` must be on the PATH.
#pragma once

#include "tests/support/process.h"

typedef struct {
    bool standalone;      // else a one-member replica set
    const char *password; // of the user "tester"; nullptr for no authentication
} MongodOptions;

typedef struct {
    Process *process;
    char *uri; // with the password, if there is one
    int port;
} Mongod;

// Returns once the server takes writes. Its files go into a new folder within `folder`.
Mongod *mongod_start(const char *folder, MongodOptions options);

// Kills the server: its data is of no further use.
void mongod_free(Mongod *mongod);

// A port of 127.0.0.1 on which nothing listens just now.
int free_loopback_port(void);
