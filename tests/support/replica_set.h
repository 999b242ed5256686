// A private replica set, with test commands enabled.
#pragma once

#include "tests/support/mongod.h"

constexpr int REPLICA_SET_MOST_MEMBERS = 5;

// Only `name` and `members` are needed.
typedef struct {
    const char *name;
    int members;
    const char *const *arguments; // further ones for each member: WORDS("--shardsvr"), WORDS("--configsvr")
    const char *settings;         // fields of the configuration's `settings`: "'electionTimeoutMillis': 1000"
    const char *address;          // by which the members are known, if not 127.0.0.1
} ReplicaSetOptions;

typedef struct {
    Mongod *members[REPLICA_SET_MOST_MEMBERS];
    int size;
    const Mongod *frozen; // set it while a member cannot answer; may be nullptr
    char *uri;
    char *hosts; // as --configdb and addShard take them: "name/127.0.0.1:1234,127.0.0.1:1235"
} ReplicaSet;

// Returns once one member takes writes and the others are its secondaries.
ReplicaSet *replica_set_start(const char *folder, ReplicaSetOptions options);

// Waits until that is so of the members that run, and returns the primary.
Mongod *replica_set_primary(const ReplicaSet *set);

// Kills the members.
void replica_set_free(ReplicaSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReplicaSet, replica_set_free)
