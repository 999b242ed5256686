// A host for each node, as a network namespace on a bridge, and a small disk. All of it lies within
// namespaces of this process's own, so the machine never sees it and it ends with the process.
#pragma once

typedef enum {
    HOST_BROKER,
    HOST_READER,
    HOST_FIRST_WORKER,
    HOST_SECOND_WORKER,
    HOST_COUNT
} Host;

// Whether this user may do that.
bool hosts_are_allowed(void);

// Call it before any thread starts. Without it, all hosts are 127.0.0.1. Logs of `ip` go into `folder`.
void hosts_make(const char *folder);
bool hosts_are_made(void);

// Of this process, which runs the servers.
const char *hosts_server_address(void);
const char *host_address(Host host);

// The words that run `program` there. The caller frees them.
char **host_command(Host host, const char *program);

// Packets vanish without a word: all of the host's, or those that the servers send to it.
void host_set_unplugged(Host host, bool unplugged);
void host_set_deaf_to_servers(Host host, bool deaf);

void disk_mount(const char *folder);
void disk_unmount(const char *folder);
