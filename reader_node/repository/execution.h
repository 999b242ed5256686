// An instance is a job's name with its identifying parameters; an execution is one reader's run of it.
#pragma once

#include "reader_node/job/job.h"
#include "reader_node/repository/lease.h"
#include "reader_node/repository/repository.h"
#include "shared/step/counts.h"

typedef enum {
    STATUS_STARTED,
    STATUS_COMPLETED,
    STATUS_FAILED,
    STATUS_STOPPED,
    STATUS_ABANDONED,
} Status;

const char *status_name(Status status);

// Of a stored instance, execution or step.
bool has_status(const bson_t *record, Status status);

// The fields that tell how something ended. `message` may be nullptr.
bson_t *outcome_fields(Status status, const char *message);
bson_t *outcome_fields_with_exit(Status status, const char *exit_status, const char *message);

// The same for a step, whose exit status tells of its skips.
bson_t *step_outcome_fields(Status status, const char *message, const Counts *counts);

typedef struct {
    const Settings *settings;
    const Job *job;
    Repository repository;
    char *key;          // shared by the instances that `--again` starts
    bson_t *newest;     // the newest of those as it was last read; empty if there is none
    char *instance;     // its id, once it is known
    int64_t created_at; // of the instance, once that is chosen
    Lease *lease;       // on the key
    int64_t term;       // the lease's, or 0 before execution_start
    char *owner;        // this process, for others' messages
} Execution;

// A hash of the job's name and identifying parameters. The caller frees it.
char *instance_key(const Job *job);

// Reads the newest instance, and writes nothing.
Execution *execution_new(const Settings *settings, const Job *job, Error *error);
void execution_destroy(Execution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, execution_destroy)

// Takes the lease, which is ERROR_SUPERSEDED if another reader is alive, and reads the instance again.
bool execution_lock(Execution *execution, Error *error);

// For a command on a stored instance, named as for history_find. It has no `job`, and `newest` is that
// instance whatever has followed it.
Execution *execution_visit(const Settings *settings, const char *name, Error *error);

// Takes the lease and its term as execution_lock does, but records no run.
bool execution_lock_visited(Execution *execution, Error *error);

// Sets `instance` and `created_at` as execution_start does, and writes nothing.
void execution_choose_instance(Execution *execution, bool fresh);

// Records this run as one of the newest instance or, if `fresh`, of a new one. It consumes `flow`, which is
// as flow_shape gives it.
bool execution_start(Execution *execution, bool fresh, bson_t *flow, Error *error);

// Consumes `fields`.
bool execution_set_instance(const Execution *execution, bson_t *fields, Error *error);

// `outcome` is as outcome_fields gives it, and `context` is the job's.
bool execution_finish(const Execution *execution, const bson_t *outcome, const bson_t *context, Error *error);

// Marks the newest instance as never to be resumed.
bool execution_abandon_newest(const Execution *execution, Error *error);
