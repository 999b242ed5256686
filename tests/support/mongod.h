// A private server on a free loopback port, with test commands enabled. `mongod` must be on the PATH.
#pragma once

#include "tests/support/process.h"

typedef struct {
    bool standalone;              // else a one-member replica set
    const char *password;         // of the user "tester"; nullptr for no authentication
    const char *const *arguments; // further ones, as from WORDS; may be nullptr
} MongodOptions;

typedef struct {
    Process *process;
    char *uri; // with the password, if there is one
    int port;
    char *folder;
    char **command;
} Mongod;

// Returns once the server takes writes. Its files go into a new folder within `folder`.
Mongod *mongod_start(const char *folder, MongodOptions options);

// These return once the server listens, and set nothing up. `uri` is a direct connection to it.
// `address` is a further one to listen on. It and `arguments` may be nullptr.
Mongod *mongod_launch(const char *folder, const char *address, const char *const *arguments);
// `config_servers` is as for --configdb: "name/127.0.0.1:1234".
Mongod *mongos_launch(const char *folder, const char *config_servers, const char *const *arguments);

// Kills the server if it runs, and starts it on the same port and files. Returns once it listens.
void mongod_restart(Mongod *mongod);

// Kills the server: its data is of no further use.
void mongod_free(Mongod *mongod);

// A port of 127.0.0.1 on which nothing listens just now.
int free_loopback_port(void);
