// A server whose users have the roles of docs/deployments.md, read from that page, and work for them all.
#pragma once

#include "tests/support/tally.h"

typedef struct {
    Fixture *fixture;
    mongoc_database_t *db; // all as root
    mongoc_database_t *repository;
    mongoc_database_t *admin;
    GPtrArray *roles;   // the page's commands, for the test's database and repository
    const char *reader; // each a setting of CHUNKLINE_MONGO_URI
    const char *worker;
    const char *viewer;
} Guarded;

#define ROLE_PASSWORD "Swordfish-of-the-test"

// Both start a broker too. One starts a server, and the other takes the URI of a cluster's root user.
Guarded guarded_start(Fixture *fixture);
Guarded guarded_start_at(Fixture *fixture, const char *root_uri);
void guarded_release(Guarded *guarded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guarded, guarded_release)

// `resource` is JSON.
void guarded_set_privilege(const Guarded *guarded, const char *role, const char *resource, const char *action,
                           bool granted);

// Both return the first process that fails, or nullptr. One starts from nothing, and runs a job with every
// kind of step on a worker. The other then runs the commands.
Process *guarded_run_job(const Guarded *guarded);
Process *guarded_run_commands(const Guarded *guarded);
