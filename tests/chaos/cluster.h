// A lane's servers: one member behind the gateway, or three that the nodes reach directly.
#pragma once

#include "tests/support/database.h"
#include "tests/support/replica_set.h"

typedef struct {
    ReplicaSet *set;
    char *node_uri;

    // As of cluster_find_primary.
    Mongod *primary;
    mongoc_client_t *client;
    mongoc_database_t *admin;
    mongoc_database_t *bank; // the jobs' database
    mongoc_database_t *repository;
} Cluster;

Cluster *cluster_start(const char *folder, int members);
void cluster_free(Cluster *cluster);

// Waits for one.
void cluster_find_primary(Cluster *cluster);

// Drops the jobs' database and the repository.
void cluster_wipe(Cluster *cluster);

// Each of these three replaces what the last one set, on every member that runs. It returns how many commands
// have been slowed down or failed so far.
int64_t cluster_calm(const Cluster *cluster);
// The nodes' writes take a while, so that most faults strike in the middle of one.
int64_t cluster_slow_down(const Cluster *cluster);
// They fail. `how` is fields of failCommand's data: "'errorCode': 91".
int64_t cluster_fail_writes(const Cluster *cluster, const char *how);
