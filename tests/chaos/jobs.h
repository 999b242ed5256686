// The jobs that are put through faults, and their data.
#pragma once

#include "tests/support/database.h"

// Texts are YAML in flow style, quoted as for json().
typedef struct {
    const char *name;
    const char *process; // stages
    const char *write;   // its keys
    const char *target;  // the collection, or nullptr for a file
    const char *before;  // stages that make the target's first contents of the source; may be nullptr
    const char *unique;  // a field of the target with a unique index; may be nullptr
    bool from_file;
} JobKind;

typedef struct {
    const char *name;
    const char *handler; // nullptr if the step is not partitioned
    bool halves;         // two long ranges, not many short ones
} Layout;

typedef struct {
    const JobKind *kind;
    const Layout *layout;
} ChaosJob;

// The output folder, within the job's.
#define OUTPUT_FOLDER "out"

// Any 65 neighbouring seeds give every kind with every layout that suits it.
ChaosJob job_of_seed(uint32_t seed);

bool job_uses_workers(ChaosJob job);

// Fills the source and the target, and writes job.yaml into `folder`.
void job_prepare(ChaosJob job, mongoc_database_t *bank, const char *folder);
