// The job repository: a database of readable documents, described in docs/architecture.md.
#pragma once

#include "shared/mongo/store.h"
#include "shared/node/settings.h"

constexpr int64_t REPOSITORY_FORMAT = 3;

typedef struct {
    Collection format;
    Collection leases;
    Collection instances;
    Collection executions;
    Collection steps;
    Collection step_executions;
    Collection partitions;
    Collection bindings;
    int64_t version; // of the format, when it was opened; 0 if it was new
} Repository;

// Writes nothing, and refuses a newer format.
bool repository_open(Repository *repository, const Settings *settings, Error *error);

// The same for the database of that name on a target's cluster, where receipts and rejects lie.
bool repository_check_target(const Repository *repository, Connection *target, Error *error);

// Before a run's first write. From then on, earlier releases refuse the repository.
bool repository_mark_format(const Repository *repository, Error *error);

// A reader stamps its term on the documents that it takes over, and its writes match only those with no
// later one. So a reader that wakes after another took over changes nothing. Consumes both documents.
bool repository_set_fenced(Collection collection, bson_t *id, int64_t term, bson_t *fields, Error *error);

// Adds that fence to a filter, and gives the `serial`, above `after`, that the write must store. A write that
// was given up on may still arrive, and its serial keeps it from undoing a later one of the same term.
int64_t repository_fence(bson_t *filter, int64_t term, int64_t after);

bool fail_taken_over(Error *error);
